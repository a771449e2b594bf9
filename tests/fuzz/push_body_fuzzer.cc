// The input is the body of an HTTP push.

#include <simdjson.h>

#include <algorithm>

#include "absl/log/check.h"
#include "fuzz/oracles.h"
#include "service/push_body.h"
#include "sources/line_format.h"

namespace graphsink::fuzz {
namespace {

void Fuzz(std::string_view input) {
  std::string body(input);
  const auto values = SplitPushBody(body);
  const std::string_view content = LineContent(input);
  if (!values.ok()) {
    CheckRefusal(values.status());
    CHECK(!IsJson(content)) << values.status();
    return;
  }
  // Each value is checked when it is decoded, so what lies between them must be checked here.
  if (!std::ranges::all_of(*values, IsJson) || !content.starts_with('[')) return;
  CHECK(IsJson(content));

  simdjson::dom::parser parser;
  simdjson::dom::array items;
  // An item may be beyond the full parser's limits.
  if (parser.parse(content.data(), content.size()).get(items)) return;
  CHECK_EQ(items.size(), values->size());
  auto value = values->begin();
  for (const simdjson::dom::element item : items) {
    simdjson::dom::parser value_parser;
    CHECK_EQ(simdjson::minify(value_parser.parse(std::string(*value++)).value()),
             simdjson::minify(item));
  }
}

}  // namespace
}  // namespace graphsink::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  graphsink::fuzz::Fuzz(graphsink::fuzz::TextOf(data, size));
  return 0;
}
