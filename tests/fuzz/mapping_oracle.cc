#include "fuzz/mapping_oracle.h"

#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "fuzz/oracles.h"
#include "mapping/mapper.h"
#include "sources/line_format.h"

namespace graphsink::fuzz {
namespace {

struct Mapped {
  absl::Status status;
  TextArena text;
  std::vector<Delta> deltas;
};

// The record is gone by the time that its deltas are read, as Kafka's messages are.
Mapped Map(mapping::Mapper& mapper, std::string_view line) {
  const std::vector<char> block(line.begin(), line.end());
  TextArena record_text;
  LineParser parser(LineFormat::kRecords);
  const Record record = parser.Parse({block.data(), block.size()}, record_text);
  Mapped mapped;
  mapped.status = mapper.Map(record, mapped.text, mapped.deltas);
  if (!mapped.deltas.empty() && !record.value.empty()) {
    CHECK(IsJson(absl::StripPrefix(record.value, "\xEF\xBB\xBF")));
  }
  return mapped;
}

std::string DescribeAll(const Mapped& mapped) {
  std::string text(mapped.status.message());
  for (const Delta& delta : mapped.deltas) absl::StrAppend(&text, Describe(delta), "\n");
  return text;
}

}  // namespace

void CheckEvents(const std::shared_ptr<const Mapping>& mapping, std::string_view lines) {
  mapping::Mapper reused(mapping);
  for (const std::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    const Mapped mapped = Map(*std::make_unique<mapping::Mapper>(mapping), line);
    if (!mapped.status.ok()) {
      CheckRefusal(mapped.status);
      CHECK(mapped.deltas.empty());
    }
    for (const Delta& delta : mapped.deltas) CheckDelta(delta);
    // Earlier events, refused or not, may leave nothing behind.
    CHECK_EQ(DescribeAll(Map(reused, line)), DescribeAll(mapped));
  }
}

}  // namespace graphsink::fuzz
