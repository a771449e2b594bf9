#include "conformance/row.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink::conformance {

Row Row::Of(const Delta& delta) {
  return {.element = delta.element,
          .id = std::string(delta.id),
          .version = delta.version,
          .deleted = delta.deleted,
          .shape = std::string(delta.shape),
          .from = std::string(delta.from),
          .to = std::string(delta.to),
          .properties = std::string(delta.properties)};
}

Delta Row::View() const {
  Delta delta{.id = id,
              .shape = shape,
              .from = from,
              .to = to,
              .properties = properties,
              .version = version,
              .element = element,
              .deleted = deleted};
  delta.identity_hash = IdentityHash(delta);
  return delta;
}

Row::Identity Row::identity() const { return {element, id, is_node() ? "" : shape, from, to}; }

Row Node(std::string id, int64_t version, std::string labels, std::string properties) {
  return {.id = std::move(id),
          .version = version,
          .shape = std::move(labels),
          .properties = std::move(properties)};
}

Row Edge(std::string id, int64_t version, std::string from, std::string type, std::string to,
         std::string properties) {
  Row row = Node(std::move(id), version, std::move(type), std::move(properties));
  row.element = ElementKind::kEdge;
  row.from = std::move(from);
  row.to = std::move(to);
  return row;
}

Row Dead(Row row) {
  row.deleted = true;
  row.properties = kNoProperties;
  if (row.is_node()) row.shape.clear();
  return row;
}

bool SameState(const Row& a, const Row& b) {
  return a.identity() == b.identity() && a.version == b.version && a.deleted == b.deleted &&
         a.shape == b.shape &&
         (a.properties == b.properties ||
          TypedProperties(a.properties) == TypedProperties(b.properties));
}

std::string Show(const Row& row) {
  constexpr size_t kMostShown = 300;
  std::string text = absl::StrCat(row.is_node() ? "node " : "edge ", Quoted(row.id));
  if (!row.is_node()) {
    absl::StrAppend(&text, " ", Quoted(row.from), " -", Printable(row.shape), "-> ",
                    Quoted(row.to));
  }
  absl::StrAppend(&text, " v", row.version, row.deleted ? " deleted" : "");
  if (row.is_node() && !row.shape.empty()) absl::StrAppend(&text, " :", Printable(row.shape));
  if (row.properties != kNoProperties) {
    absl::StrAppend(&text, " ", Printable(row.properties, kMostShown));
  }
  return text;
}

}  // namespace graphsink::conformance
