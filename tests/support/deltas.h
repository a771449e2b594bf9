#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "decoders/delta_decoder.h"
#include "delta/batch_builder.h"
#include "delta/graph_reader.h"

// Short ways to write deltas and to read results.
namespace graphsink::test {

inline std::string NodeJson(std::string_view id, int64_t version, std::string_view labels = "",
                            std::string_view properties = "{}") {
  return absl::StrFormat(R"({"kind":"node","id":"%s","version":%d,"labels":[%s],"properties":%s})",
                         id, version, labels, properties);
}

inline std::string EdgeJson(std::string_view id, int64_t version, std::string_view from,
                            std::string_view to, std::string_view type = "T") {
  return absl::StrFormat(
      R"({"kind":"edge","id":"%s","version":%d,"type":"%s","from":"%s","to":"%s"})", id, version,
      type, from, to);
}

inline std::string DeadNodeJson(std::string_view id, int64_t version) {
  return absl::StrFormat(R"({"kind":"tombstone","element":"node","id":"%s","version":%d})", id,
                         version);
}

inline std::string DeadEdgeJson(std::string_view id, int64_t version, std::string_view from,
                                std::string_view to) {
  return absl::StrFormat(R"({"kind":"tombstone","element":"edge","id":"%s","version":%d,)"
                         R"("type":"T","from":"%s","to":"%s"})",
                         id, version, from, to);
}

// "a v1 :A:B {...}" or "e v2 deleted a-T->b".
inline std::string Show(const Delta& delta) {
  std::string text = absl::StrCat(delta.id, " v", delta.version, delta.deleted ? " deleted" : "");
  if (!delta.is_node()) {
    absl::StrAppend(&text, " ", delta.from, "-", delta.shape, "->", delta.to);
  } else if (!delta.shape.empty()) {
    absl::StrAppend(&text, " :", delta.shape);
  }
  if (delta.properties != kNoProperties) absl::StrAppend(&text, " ", delta.properties);
  return text;
}

inline std::vector<std::string> Show(const Elements& elements) {
  std::vector<std::string> lines;
  lines.reserve(elements.items().size());
  for (const Delta& element : elements.items()) lines.push_back(Show(element));
  return lines;
}

inline std::vector<std::string> Scanned(GraphReader& reader,
                                        const ScanQuery& query = {.include_deleted = true}) {
  std::vector<std::string> lines;
  const absl::Status status = reader.Scan(query, [&](const Elements& page) {
    std::ranges::move(Show(page), std::back_inserter(lines));
    return absl::OkStatus();
  });
  EXPECT_EQ(status, absl::OkStatus());
  return lines;
}

// A chunk of valid values at consecutive offsets.
inline std::shared_ptr<const Chunk> ChunkOf(const std::vector<std::string>& values,
                                            int64_t from = 0) {
  auto chunk = std::make_shared<Chunk>();
  chunk->from = chunk->to = {.offset = from};
  std::vector<Record> records;
  for (const std::string& value : values) {
    records.push_back({.position = chunk->to, .needs_key = false, .value = value});
    ++chunk->to.offset;
  }
  EXPECT_EQ(DeltaDecoder().Decode(records, *chunk), absl::OkStatus());
  return chunk;
}

// A batch with one part for each list of values.
class TestBatch {
 public:
  explicit TestBatch(const std::vector<std::vector<std::string>>& parts,
                     std::vector<Range> ranges = {}) {
    std::vector<std::span<const Slice>> spans;
    slices_.reserve(parts.size());
    for (const std::vector<std::string>& values : parts) {
      slices_.push_back({.chunk = ChunkOf(values), .end = values.size()});
      spans.emplace_back(&slices_.back(), 1);
    }
    batch_ = &builder_.Build(spans, std::move(ranges));
  }

  [[nodiscard]] const Batch& get() const { return *batch_; }
  [[nodiscard]] const BatchBuilder& builder() const { return builder_; }

 private:
  std::vector<Slice> slices_;
  BatchBuilder builder_;
  const Batch* batch_;
};

// One list of rows for each group.
inline std::vector<std::vector<std::string>> Show(const Batch& batch) {
  std::vector<std::vector<std::string>> groups;
  for (const Batch::Group& group : batch.groups) {
    groups.emplace_back();
    for (const Delta* delta : group) groups.back().push_back(Show(*delta));
  }
  return groups;
}

}  // namespace graphsink::test
