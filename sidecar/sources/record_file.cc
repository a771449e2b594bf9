#include "sources/record_file.h"

#include <xxhash.h>

#include <utility>

namespace graphsink {
namespace {

absl::Status LastLineGrew() { return absl::DataLossError("the last line has grown"); }

}  // namespace

absl::StatusOr<RecordFile::Piece> RecordFile::Read(Duration longest, int64_t skip_to) {
  records_.clear();
  text_ = {};
  bool dry = false;
  if (!lines_left_) {
    const absl::StatusOr<LineReader::Fill> fill = lines_.Refill(longest);
    if (!fill.ok()) return fill.status();
    dry = *fill == LineReader::Fill::kEnd;
  }

  lines_left_ = false;
  while (const std::optional<std::string_view> line = lines_.NextLine()) {
    if (const std::optional<std::string> tail = std::exchange(taken_tail_, std::nullopt)) {
      if (LineContent(*line) != *tail) return LastLineGrew();
      continue;
    }
    if (absl::Status status = TakeLine(*line, skip_to); !status.ok()) return status;
    lines_left_ = position_.offset == skip_to;
    if (lines_left_) break;
  }

  if (dry) return ReadTail(skip_to);
  return Piece{.records = records_};
}

absl::StatusOr<RecordFile::Piece> RecordFile::ReadTail(int64_t skip_to) {
  const std::string_view tail = LineContent(lines_.Tail());
  if (!tail.empty() && !taken_tail_) {
    if (lines_.WrittenWithin(patience_) && !parser_.IsWhole(tail)) return Piece{.dry = true};
    taken_tail_ = tail;
    if (absl::Status status = TakeLine(lines_.Tail(), skip_to); !status.ok()) return status;
  }
  if (taken_tail_ && tail != *taken_tail_) return LastLineGrew();
  return Piece{.records = records_, .dry = true, .at_end = true};
}

absl::Status RecordFile::TakeLine(std::string_view line, int64_t skip_to) {
  if (position_.offset == 0) {
    if (absl::Status status = CheckFirstLine(line); !status.ok()) return status;
  }
  if (const std::string_view content = LineContent(line); !content.empty()) {
    if (position_.offset >= skip_to) {
      records_.emplace_back(parser_.Parse(content, text_)).position = position_;
    }
    position_.mark =
        static_cast<int64_t>(XXH3_64bits_withSeed(content.data(), content.size(), position_.mark));
  }
  ++position_.offset;
  return absl::OkStatus();
}

}  // namespace graphsink
