#include "stores/answer_checks.h"

#include <bit>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "delta/json_cursor.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

// An id, and for an edge its type and endpoints.
using Identity =
    std::tuple<ElementKind, std::string_view, std::string_view, std::string_view, std::string_view>;

Identity ById(ElementKind kind, std::string_view id) { return {kind, id, "", "", ""}; }

Identity IdentityOf(const Delta& element) {
  if (element.is_node()) return ById(element.element, element.id);
  return {element.element, element.id, element.shape, element.from, element.to};
}

}  // namespace

absl::Status CheckWellFormed(const Elements& elements) {
  JsonCursor json;
  std::string padded;
  for (const Delta& element : elements.items()) {
    if (element.id.empty()) return absl::DataLossError("the store gives an element with no id");
    padded.assign(element.properties).append(JsonCursor::kPadding, ' ');
    json.Begin(std::string_view(padded).substr(0, element.properties.size()));
    const bool object = json.Peek() == '{';
    json.Skip(0);
    json.End();
    if (object && json.error() == JsonCursor::Error::kNone) continue;
    return absl::DataLossError(absl::StrCat("the store's properties of ",
                                            Quoted(ElementKey(element)), " are not a JSON object"));
  }
  return absl::OkStatus();
}

absl::Status CheckAskedFor(const Elements& elements, const GetQuery& query) {
  absl::flat_hash_set<Identity> asked;
  for (const std::string& id : query.node_ids) asked.insert(ById(ElementKind::kNode, id));
  for (const GetQuery::EdgeKey& key : query.edges) {
    asked.insert(Identity(ElementKind::kEdge, key.id, key.type, key.from, key.to));
  }
  for (const Delta& element : elements.items()) {
    if (asked.contains(IdentityOf(element)) || asked.contains(ById(element.element, element.id))) {
      continue;
    }
    return absl::DataLossError(absl::StrCat("the store answers with ", Quoted(ElementKey(element)),
                                            ", which it was not asked for"));
  }
  return absl::OkStatus();
}

absl::Status ScanProgress::Check(const Elements& page) {
  constexpr int kMostEmptyInARow = 10'000;
  if (page.items().empty()) {
    if (++empty_in_a_row_ <= kMostEmptyInARow) return absl::OkStatus();
    return absl::DataLossError("the store's scan does not end: it sends only empty pages");
  }
  empty_in_a_row_ = 0;
  const size_t hash = absl::HashOf(IdentityOf(page.items().front()),
                                   IdentityOf(page.items().back()), page.wire_bytes());
  if (pages_ > 0 && hash == landmark_) {
    return absl::DataLossError(
        absl::StrCat("the store's scan does not end: it repeats the page that starts with ",
                     Quoted(ElementKey(page.items().front()))));
  }
  if (std::has_single_bit(++pages_)) landmark_ = hash;
  return absl::OkStatus();
}

}  // namespace graphsink
