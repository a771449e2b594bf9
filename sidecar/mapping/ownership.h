#pragma once

#include <string_view>
#include <vector>

#include "mapping/rule.h"

namespace graphsink::mapping {

// Refuses ids of different things that could be equal, and elements that have two owners or two
// kinds of version.
void CheckOwnership(const std::vector<Rule>& rules);

// Refuses a rule that would write one element from both topics, with versions that do not compare.
void CheckSharedRule(const Rule& rule, std::string_view topic, std::string_view other_topic);

}  // namespace graphsink::mapping
