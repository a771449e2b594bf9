#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/hash/hash.h"

namespace graphsink {

// For kMessage, see message.h.
enum class ElementKind : uint8_t { kNode, kEdge, kMessage };

inline constexpr int64_t kPlaceholderVersion = -1;
inline constexpr std::string_view kNoProperties = "{}";
inline constexpr char kLabelSeparator = ':';

// One element's whole state at a version: what a record says, and what a store holds. It owns no
// text, so it is valid as long as whatever it was read from.
struct Delta {
  std::string_view id;
  // An edge's type, or a node's labels: sorted, distinct and joined by kLabelSeparator.
  std::string_view shape;
  std::string_view from;
  std::string_view to;
  // A JSON object with the guarantees that store.proto lists.
  std::string_view properties = kNoProperties;
  int64_t version = 0;
  // IdentityHash of this delta, taken once while its text is still in the cache.
  uint64_t identity_hash = 0;
  ElementKind element = ElementKind::kNode;
  bool deleted = false;

  [[nodiscard]] bool is_node() const { return element == ElementKind::kNode; }

  // An upper bound on what the delta adds to an encoded batch, even in a group of its own.
  [[nodiscard]] constexpr size_t WireBytes() const {
    constexpr size_t kFraming = 44;
    return id.size() + 2 * shape.size() + from.size() + to.size() + properties.size() + kFraming;
  }
};

// Differs between processes, so it is never stored or sent.
inline uint64_t NodeHash(std::string_view id) { return absl::HashOf(id); }

inline uint64_t IdentityHash(const Delta& delta) {
  return delta.is_node() ? NodeHash(delta.id)
                         : absl::HashOf(delta.id, delta.shape, delta.from, delta.to);
}

inline bool SameElement(const Delta& a, const Delta& b) {
  return a.element == b.element && a.id == b.id &&
         (a.is_node() || (a.shape == b.shape && a.from == b.from && a.to == b.to));
}

// What a record's key starts with. The element's id follows.
inline std::string_view KeyPrefix(ElementKind element) {
  if (element == ElementKind::kMessage) return "";
  return element == ElementKind::kNode ? "node:" : "edge:";
}

std::string ElementKey(const Delta& delta);

std::vector<std::string_view> SplitLabels(std::string_view shape);

// Sorts `labels`, drops repeats, and returns them as a node's shape.
std::string JoinLabels(std::vector<std::string_view> labels);

// Whether `text` may be a label or an edge type.
bool IsIdentifier(std::string_view text);

}  // namespace graphsink
