#pragma once

#include <random>

#include "conformance/trial.h"

namespace graphsink::conformance {

// Sends the batches, and compares with the reference after each. If they differ, it looks for the
// fewest rows that still show the same mistake.
Verdict RunHistory(Subject& subject, const History& history);

// Batches over a handful of elements, with ties, tombstones, repeats and late rows.
History RandomHistory(std::mt19937_64& random);

}  // namespace graphsink::conformance
