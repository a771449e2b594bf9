// The input is a record's value.

#include <simdjson.h>

#include <algorithm>
#include <set>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "delta/delta_parser.h"
#include "delta/typed_properties.h"
#include "fuzz/oracles.h"

namespace graphsink::fuzz {
namespace {

using simdjson::dom::element;

// Numbers are compared as doubles, since the full parser reads 2.0 and 1e3 as those.
bool SameValue(element a, element b) {
  if (a.is_number()) return b.is_number() && a.get_double().value() == b.get_double().value();
  if (!a.is_array()) return simdjson::minify(a) == simdjson::minify(b);
  const simdjson::dom::array theirs = b.get_array().value();
  auto other = theirs.begin();
  for (const element item : a.get_array().value()) {
    if (other == theirs.end() || !SameValue(item, *other)) return false;
    ++other;
  }
  return other == theirs.end();
}

void CompareProperties(element root, const Delta& delta) {
  simdjson::dom::object given;
  if (delta.deleted || root["properties"].get(given)) {
    CHECK_EQ(delta.properties, kNoProperties);
    return;
  }
  simdjson::dom::parser parser;
  const simdjson::dom::object kept =
      parser.parse(delta.properties.data(), delta.properties.size()).get_object().value();
  CHECK_EQ(kept.size(), given.size());
  for (const auto [name, value] : given) CHECK(SameValue(value, kept[name].value())) << name;
  CHECK_EQ(TypedProperties(delta.properties).size(), given.size());
}

void CompareWithFullParser(std::string_view value, const Delta& delta) {
  simdjson::dom::parser parser;
  element root;
  // A field that is ignored may be beyond its limits.
  if (parser.parse(value.data(), value.size()).get(root)) return;
  const auto text = [&](std::string_view name) { return root[name].get_string().value(); };
  CHECK_EQ(delta.deleted, text("kind") == "tombstone");
  CHECK_EQ(text(delta.deleted ? "element" : "kind"), delta.is_node() ? "node" : "edge");
  CHECK_EQ(text("id"), delta.id);
  CHECK_EQ(root["version"].get_double().value(), static_cast<double>(delta.version));
  if (int64_t exact = 0; !root["version"].get(exact)) CHECK_EQ(exact, delta.version);
  if (!delta.is_node()) {
    CHECK(text("type") == delta.shape && text("from") == delta.from && text("to") == delta.to);
  } else if (simdjson::dom::array given; !delta.deleted && !root["labels"].get(given)) {
    std::set<std::string_view> labels;
    for (const element label : given) labels.insert(label.get_string().value());
    CHECK_EQ(absl::StrJoin(labels, ":"), delta.shape);
  }
  CompareProperties(root, delta);
}

// The value gets a block of its own with no more padding than is promised, so that reading past
// that is seen.
std::string Read(DeltaParser& parser, std::string_view value, char padding) {
  std::vector<char> block(value.size() + TextArena::kPadding, padding);
  std::ranges::copy(value, block.begin());
  TextArena arena;
  Delta delta;
  const absl::Status status = parser.Parse({block.data(), value.size()}, arena, delta);
  if (!status.ok()) {
    CheckRefusal(status);
    CHECK(!absl::StartsWith(status.message(), "the value is not valid") || !IsJson(value))
        << status;
    return std::string(status.message());
  }
  CHECK(IsJson(value));
  CheckDelta(delta);
  CompareWithFullParser(value, delta);
  return Describe(delta);
}

void Fuzz(std::string_view value) {
  // Neither what follows a value nor what the parser read before may matter.
  DeltaParser parser;
  const std::string first = Read(parser, value, '"');
  Read(parser, value.substr(0, value.size() / 2), '}');
  CHECK_EQ(Read(parser, value, '1'), first);
}

}  // namespace
}  // namespace graphsink::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  graphsink::fuzz::Fuzz(graphsink::fuzz::TextOf(data, size));
  return 0;
}
