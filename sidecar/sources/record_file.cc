#include "sources/record_file.h"

#include <xxhash.h>

#include <utility>

namespace graphsink {
namespace {

absl::Status LastLineGrew() { return absl::DataLossError("the last line has grown"); }

// How many more brackets a line opens than it closes. No JSON string goes past a line's end.
int64_t BracketsOpened(std::string_view line) {
  int64_t opened = 0;
  bool in_string = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (!in_string && (c == '{' || c == '[')) ++opened;
    if (!in_string && (c == '}' || c == ']')) --opened;
  }
  return opened;
}

bool StartsSpreadObject(std::string_view content) {
  return content.starts_with('{') && BracketsOpened(content) > 0 &&
         (content.ends_with('{') || content.ends_with('[') || content.ends_with(','));
}

}  // namespace

absl::StatusOr<RecordFile::Piece> RecordFile::Read(Duration longest, int64_t skip_to) {
  records_.clear();
  text_ = {};
  parser_.Forget();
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
  if (position_.offset == 0 && lines_.Tail().size() >= LineReader::kMaxLineBytes) {
    // A device may never end its first line.
    if (absl::Status status = CheckFirstLine(lines_.Tail()); !status.ok()) return status;
  }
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
  EndJoined();
  return Piece{.records = records_, .dry = true, .at_end = true};
}

absl::Status RecordFile::TakeLine(std::string_view line, int64_t skip_to) {
  const std::string_view content = LineContent(line);
  if (joins_ && !joined_start_ && !content.empty()) joins_ = StartsSpreadObject(content);
  if (position_.offset == 0 && (!joins_ || content.empty())) {
    if (absl::Status status = CheckFirstLine(line); !status.ok()) return status;
  }
  if (!content.empty()) {
    if (joins_) {
      JoinLine(content);
    } else if (position_.offset >= skip_to) {
      records_.emplace_back(parser_.Parse(content, text_)).position = position_;
    }
    position_.mark =
        static_cast<int64_t>(XXH3_64bits_withSeed(content.data(), content.size(), position_.mark));
  }
  ++position_.offset;
  return absl::OkStatus();
}

void RecordFile::JoinLine(std::string_view content) {
  if (joined_.empty()) joined_start_ = position_;
  if (joined_.size() < LineReader::kMaxLineBytes) joined_.append(content).push_back('\n');
  open_brackets_ += BracketsOpened(content);
  if (open_brackets_ <= 0) EndJoined();
}

void RecordFile::EndJoined() {
  if (joined_.empty()) return;
  records_.emplace_back(parser_.Parse(text_.Copy(joined_), text_)).position = *joined_start_;
  joined_.clear();
  open_brackets_ = 0;
}

}  // namespace graphsink
