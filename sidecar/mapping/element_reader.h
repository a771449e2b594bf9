#pragma once

#include <vector>

#include "mapping/rule.h"
#include "mapping/yaml.h"

// Reads the parts of a rule that say what an event becomes.
namespace graphsink::mapping {

// None if `yaml` is null.
std::vector<Condition> ReadConditions(const Yaml* yaml, bool in_item);

Node ReadNode(const Yaml& yaml);

// `nodes` are those of the edge's rule.
Edge ReadEdge(const Yaml& yaml, const std::vector<Node>& nodes);

}  // namespace graphsink::mapping
