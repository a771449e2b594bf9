#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "decoders/mapping_decoder.h"
#include "delta/delta_json.h"
#include "delta/delta_parser.h"

namespace graphsink::test {

// `rules` are the items of a YAML list in flow style.
inline absl::StatusOr<std::shared_ptr<const Mapping>> ParseRules(std::string_view rules) {
  return Mapping::Parse(absl::StrCat("rules: [", rules, "]"), "m.yaml");
}

struct Mapped {
  // "ID SHAPE PROPERTIES" or "-ID" for each delta, joined by "; ", or else the refusal.
  std::string text;
  std::vector<int64_t> versions;
};

// Also checks that each delta keeps the contract.
inline Mapped MapRecord(std::string_view rules, const Record& record) {
  const auto mapping = ParseRules(rules);
  if (!mapping.ok()) return {.text = std::string(mapping.status().message())};
  Chunk chunk;
  const absl::Status status = MappingDecoder(*mapping).Decode({&record, 1}, chunk);
  Mapped mapped{.text = std::string(status.message())};
  for (const Delta& delta : chunk.deltas) {
    Delta read;
    const std::string_view json = chunk.text.Copy(DeltaWriter().AsRecord(delta).value());
    EXPECT_EQ(DeltaParser().Parse(json, chunk.text, read), absl::OkStatus());
    EXPECT_EQ(read.properties, delta.properties);
    absl::StrAppend(&mapped.text, mapped.versions.empty() ? "" : "; ", delta.deleted ? "-" : "",
                    delta.id);
    if (delta.is_node() && !delta.shape.empty()) absl::StrAppend(&mapped.text, " ", delta.shape);
    if (delta.properties != kNoProperties) absl::StrAppend(&mapped.text, " ", delta.properties);
    mapped.versions.push_back(delta.version);
  }
  return mapped;
}

inline std::string Map(std::string_view rules, std::string_view value) {
  return MapRecord(rules, {.value = value}).text;
}

}  // namespace graphsink::test
