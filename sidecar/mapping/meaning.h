#pragma once

#include <string>
#include <vector>

#include "mapping/rule.h"

// Text that is equal for rules that make the same of an event. Fingerprints are hashes of it, so it
// is a stored format: a new feature must add nothing to it for a rule that does not use the
// feature.
namespace graphsink::mapping {

// It leaves out the rule's topics, and what only decides whether an event is refused.
std::string Meaning(const Rule& rule);

// The size of the part of that text which tells of an edge's ends, and so repeats its nodes.
size_t EndsBytes(const Rule& rule, const Edge& edge);

// Joins parts whose order does not matter.
std::string Unordered(std::vector<std::string> parts);

}  // namespace graphsink::mapping
