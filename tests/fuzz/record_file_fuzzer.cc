// The input is a file of records. Its size chooses how it is read.

#include <unistd.h>

#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "fuzz/oracles.h"
#include "sources/record_file.h"

namespace graphsink::fuzz {
namespace {

class Reading {
 public:
  Reading(const std::string& path, LineFormat format, bool joins, Duration patience = {})
      : file_(LineReader::Open(path).value(), patience, format) {
    if (joins) file_.JoinSpreadObjects();
  }

  // Returns whether there may be more.
  bool Step(int64_t skip_to = 0) {
    if (!status_.ok()) return false;
    const absl::StatusOr<RecordFile::Piece> piece = file_.Read({}, skip_to);
    status_ = piece.status();
    if (!piece.ok()) return false;
    for (const Record& record : piece->records) Note(record);
    return !piece->dry;
  }

  Reading& ToEnd(int64_t skip_to = 0) {
    while (Step(skip_to)) {
    }
    return *this;
  }

  [[nodiscard]] const absl::Status& status() const { return status_; }
  [[nodiscard]] int64_t lines() const { return file_.position().offset; }

  // The records from that line on and where the file ends, or else why it was refused.
  [[nodiscard]] std::string From(int64_t line) const {
    if (!status_.ok()) return status_.ToString();
    std::string text;
    for (const auto& [offset, record] : records_) text += offset >= line ? record : "";
    return absl::StrCat(text, "end ", lines(), " ", file_.position().mark);
  }

 private:
  void Note(const Record& record) {
    CHECK(records_.empty() || records_.back().first < record.position.offset);
    CHECK_LT(record.position.offset, lines());
    std::string text =
        absl::StrCat(record.position.offset, " ", record.position.mark, " ", record.needs_key, " ",
                     record.key.value_or("no key"), " ", record.topic, " ", record.timestamp_ms);
    for (const Header& header : record.headers) {
      absl::StrAppend(&text, " ", header.name, "=", header.value);
    }
    records_.emplace_back(record.position.offset, absl::StrCat(text, " ", record.value, "\n"));
  }

  RecordFile file_;
  absl::Status status_;
  std::vector<std::pair<int64_t, std::string>> records_;
};

std::string ReadFromPipe(std::string_view text, size_t piece_size, LineFormat format, bool joins) {
  std::array<int, 2> ends{};
  PCHECK(pipe(ends.data()) == 0);
  Reading reading(absl::StrCat("/proc/self/fd/", ends[0]), format, joins);
  for (const std::string_view piece : absl::StrSplit(text, absl::ByLength(piece_size))) {
    PCHECK(write(ends[1], piece.data(), piece.size()) == std::ssize(piece));
    reading.Step();
  }
  close(ends[1]);
  close(ends[0]);
  return reading.ToEnd().From(0);
}

// A file that is followed never gives a wrong record: at worst its reader starts again.
void CheckFollowed(std::string_view text, size_t piece_size, LineFormat format) {
  const MemoryFile file("");
  Reading followed(file.path(), format, /*joins=*/false, std::chrono::hours(1));
  for (const std::string_view piece : absl::StrSplit(text, absl::ByLength(piece_size))) {
    file.Append(piece);
    followed.ToEnd();
  }
  file.Append("\n");
  if (absl::IsDataLoss(followed.ToEnd().status())) return;
  CHECK_EQ(followed.From(0), Reading(file.path(), format, /*joins=*/false).ToEnd().From(0));
}

void Fuzz(std::string_view text) {
  const auto format = static_cast<LineFormat>(text.size() % 3);
  const bool joins = text.size() % 2 == 0;
  const size_t piece_size = 1 + text.size() / 16 + text.size() % 7;

  const MemoryFile file(text);
  Reading whole(file.path(), format, joins);
  whole.ToEnd();
  CHECK_EQ(ReadFromPipe(text, piece_size, format, joins), whole.From(0));
  if (!whole.status().ok()) return CheckRefusal(whole.status());

  const MemoryFile resaved(AsOnWindows(text));
  CHECK_EQ(Reading(resaved.path(), format, joins).ToEnd().From(0), whole.From(0));
  if (joins) return;
  const int64_t middle = whole.lines() / 2;
  CHECK_EQ(Reading(file.path(), format, joins).ToEnd(middle).From(0), whole.From(middle));
  CheckFollowed(text, piece_size, format);
}

}  // namespace
}  // namespace graphsink::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  graphsink::fuzz::Fuzz(graphsink::fuzz::TextOf(data, size));
  return 0;
}
