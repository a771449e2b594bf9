#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace graphsink {

// Makes someone else's bytes safe for one line of a log or a terminal, and for a protobuf string:
// control characters and invalid UTF-8 are escaped, and text past `max_bytes` becomes "...".
std::string Printable(std::string_view bytes, size_t max_bytes = 2000);

// Printable, shorter, and in single quotes: for a key, a name or a value within a message.
std::string Quoted(std::string_view bytes);

}  // namespace graphsink
