#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "delta/delta.h"

// For comparing properties that a store may have ordered and spelled in its own way.
namespace graphsink {

// Each property's value, spelled one way for each type and value. Text that is not a JSON object
// gives a result that equals no object's.
std::map<std::string, std::string> TypedProperties(std::string_view json);

// A hash of all that a delta says but its identity and version. It differs between processes.
uint64_t StateHash(const Delta& delta);

}  // namespace graphsink
