#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace graphsink::cli {

// Prepares a config file for CLI11, whose reader takes whatever it does not understand into a
// value: a comment within an array, a no-break space, a typographic quote, all that follows an
// array or a string that is not closed. This drops comments, makes such spaces plain, and refuses
// the rest, with the line's number. What is in strings stays as it is.
absl::StatusOr<std::string> PlainToml(std::string_view text);

}  // namespace graphsink::cli
