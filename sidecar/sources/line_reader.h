#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/backoff.h"

namespace graphsink {

// Splits a file or a pipe into lines, a buffer at a time. A file may grow after its end was met.
class LineReader {
 public:
  // Room for a record at its limit, written as a JSON string. The rest of a longer line is dropped,
  // and what is left is too long to pass for a record.
  static constexpr size_t kMaxLineBytes = size_t{40} << 20;

  enum class Fill : uint8_t { kData, kNotYet, kEnd };

  // "-" is standard input.
  static absl::StatusOr<LineReader> Open(const std::string& path);

  LineReader(LineReader&& other) noexcept;
  LineReader& operator=(LineReader&&) = delete;
  ~LineReader();

  // Reads more, once NextLine has given all that it has, and waits at most `longest` for a pipe.
  // Lines that were returned before are no longer valid.
  absl::StatusOr<Fill> Refill(Duration longest);

  // The next whole line in the buffer, without its line feed.
  std::optional<std::string_view> NextLine();

  // What has been read of a line that has no line feed yet.
  [[nodiscard]] std::string_view Tail() const;

  // Whether the file at the path may no longer begin with what has been read.
  bool MayHaveChanged();

  // Whether it is a file that was written to within `period`.
  [[nodiscard]] bool WrittenWithin(Duration period) const;

 private:
  LineReader(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  std::string path_;
  std::string buffer_;
  // Unreturned text is [begin_, end_), and has no line feed before searched_.
  size_t begin_ = 0;
  size_t searched_ = 0;
  size_t end_ = 0;

  int64_t bytes_read_ = 0;
  // The last bytes read, by which a file that was written over is told from one that grew.
  std::string last_bytes_;
  // The file's size and time of change when it was last looked at.
  std::optional<std::pair<int64_t, absl::Time>> stamp_;
};

// Whether `path` can be read only once: standard input, a pipe or a device.
bool IsStream(const std::string& path);

}  // namespace graphsink
