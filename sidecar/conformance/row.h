#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "delta/delta.h"
#include "delta/typed_properties.h"

namespace graphsink::conformance {

// A delta or a stored element, with its own text.
struct Row {
  using Identity = std::tuple<ElementKind, std::string, std::string, std::string, std::string>;

  static Row Of(const Delta& delta);
  // Valid while the row is.
  [[nodiscard]] Delta View() const;
  [[nodiscard]] Identity identity() const;
  [[nodiscard]] bool is_node() const { return element == ElementKind::kNode; }

  ElementKind element = ElementKind::kNode;
  std::string id;
  int64_t version = 0;
  bool deleted = false;
  std::string shape;
  std::string from;
  std::string to;
  std::string properties{kNoProperties};
};

using Rows = std::vector<Row>;
// Batches, in the order that they are sent.
using History = std::vector<Rows>;

// `labels` is a shape, such as "A:B".
Row Node(std::string id, int64_t version, std::string labels = "", std::string properties = "{}");
Row Edge(std::string id, int64_t version, std::string from, std::string type, std::string to,
         std::string properties = "{}");
// The tombstone of the row's element, at its version.
Row Dead(Row row);

// Whether two rows say the same, however their properties are spelled.
bool SameState(const Row& a, const Row& b);

// One printable line, such as: node 'a' v2 :Cart {"open":true}
std::string Show(const Row& row);

}  // namespace graphsink::conformance
