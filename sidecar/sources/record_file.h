#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sources/line_format.h"
#include "sources/line_reader.h"

namespace graphsink {

// Reads a JSON Lines file or stream as records. A position's offset counts the lines before it, and
// its mark is a hash of their content. Both are stored in checkpoints, so they must not change.
class RecordFile {
 public:
  struct Piece {
    // Valid until the next Read.
    std::span<const Record> records;
    // Nothing more can be read for now.
    bool dry = false;
    // That, and no line is half written.
    bool at_end = false;
  };

  // A file's last line that has no line feed and is not whole is taken to be still being written,
  // until the file has been left alone for `patience`.
  explicit RecordFile(LineReader lines, Duration patience = {},
                      LineFormat format = LineFormat::kDeltas)
      : lines_(std::move(lines)), patience_(patience), parser_(format) {}

  // If the file starts with an object that is spread over lines, reads each such as one record.
  // Only for a file that is read once, since a position may then be inside a record.
  void JoinSpreadObjects() { joins_ = true; }

  // The next records, if any come within `longest`. Reading stops once at `skip_to`, and lines
  // before that give no records. At the end, a last line counts even without its line feed; if it
  // then grows, the error is DATA_LOSS.
  absl::StatusOr<Piece> Read(Duration longest, int64_t skip_to = 0);

  // After everything that Read has returned or skipped.
  [[nodiscard]] Position position() const { return position_; }

  bool MayHaveChanged() { return lines_.MayHaveChanged(); }

 private:
  absl::StatusOr<Piece> ReadTail(int64_t skip_to);
  absl::Status TakeLine(std::string_view line, int64_t skip_to);

  void JoinLine(std::string_view content);
  void EndJoined();

  LineReader lines_;
  Duration patience_;
  LineParser parser_;
  Position position_;
  // Whether the buffer may still hold whole lines.
  bool lines_left_ = false;
  // The content of a last line that was taken without its line feed.
  std::optional<std::string> taken_tail_;
  std::vector<Record> records_;
  TextArena text_;

  bool joins_ = false;
  // The lines so far of a spread object, where it starts, and how many of its brackets are open.
  std::string joined_;
  std::optional<Position> joined_start_;
  int64_t open_brackets_ = 0;
};

}  // namespace graphsink
