#pragma once

#include <string>

#include "delta/graph_reader.h"

namespace graphsink {

// A node and the elements around it, in Graphviz's DOT language.
std::string DotOf(const Delta& start, const Elements& around);

}  // namespace graphsink
