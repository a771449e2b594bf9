// The input is a mapping file, then a line "===", and then events for it.

#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "fuzz/mapping_oracle.h"
#include "fuzz/oracles.h"

namespace graphsink::fuzz {
namespace {

void Fuzz(std::string_view input) {
  const std::pair<std::string, std::string_view> parts =
      absl::StrSplit(input, absl::MaxSplits("===\n", 1));
  const auto& [text, events] = parts;
  const auto mapping = Mapping::Parse(text, "m");
  if (!mapping.ok()) {
    CheckRefusal(mapping.status());
    CHECK(mapping.status().message().starts_with("m:")) << mapping.status();
    return;
  }
  if (const absl::Status covered = (*mapping)->CheckTopics({"a", "b"}); !covered.ok()) {
    CheckRefusal(covered);
  }
  CheckEvents(*mapping, events);

  // Only for text that has no line ends of its own kind, and is in no other encoding.
  if (text.find_first_of(std::string_view("\r\0\xFF", 3)) != std::string::npos) return;
  const auto resaved = Mapping::Parse(AsOnWindows(text), "m");
  CHECK_OK(resaved.status());
  CHECK_EQ((*resaved)->Fingerprint(""), (*mapping)->Fingerprint(""));
}

}  // namespace
}  // namespace graphsink::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  graphsink::fuzz::Fuzz(graphsink::fuzz::TextOf(data, size));
  return 0;
}
