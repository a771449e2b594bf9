#pragma once

#include <vector>

#include "mapping/rule.h"
#include "mapping/yaml.h"

namespace graphsink::mapping {

// Reads a whole mapping, and checks each rule by itself.
std::vector<Rule> ReadRules(const Yaml& root);

}  // namespace graphsink::mapping
