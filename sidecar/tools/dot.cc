#include "tools/dot.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

std::string Escaped(std::string_view text) {
  constexpr size_t kMostShown = 80;
  return absl::StrReplaceAll(Printable(text, kMostShown),
                             {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

std::string_view Style(const Delta& element) {
  if (element.deleted) return " style=dotted color=gray fontcolor=gray";
  return element.version == kPlaceholderVersion ? " style=dashed" : "";
}

}  // namespace

std::string DotOf(const Delta& start, const Elements& around) {
  // Nodes go by number, since two ids may look the same once they are shortened.
  absl::flat_hash_map<std::string_view, size_t> numbers;
  const auto name = [&](std::string_view id) {
    return absl::StrCat("n", numbers.try_emplace(id, numbers.size()).first->second);
  };
  std::string dot = "digraph {\n  rankdir=LR\n  node [shape=box]\n";
  const auto add_node = [&](const Delta& node, std::string_view more) {
    absl::StrAppend(&dot, "  ", name(node.id), " [label=\"", Escaped(node.id),
                    node.shape.empty() ? "" : "\\n:", Escaped(node.shape), "\"", Style(node), more,
                    "]\n");
  };
  add_node(start, " penwidth=2");
  for (const Delta& element : around.items()) {
    if (element.is_node()) {
      add_node(element, "");
      continue;
    }
    const std::string from = name(element.from);
    absl::StrAppend(&dot, "  ", from, " -> ", name(element.to), " [label=\"",
                    Escaped(element.shape), "\"", Style(element), "]\n");
  }
  return dot + "}\n";
}

}  // namespace graphsink
