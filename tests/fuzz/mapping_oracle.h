#pragma once

#include <memory>
#include <string_view>

#include "mapping/mapping.h"

namespace graphsink::fuzz {

// Maps each line, which is an event or a whole record as with --records, and checks the results.
void CheckEvents(const std::shared_ptr<const Mapping>& mapping, std::string_view lines);

}  // namespace graphsink::fuzz
