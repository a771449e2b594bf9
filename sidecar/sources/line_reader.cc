#include "sources/line_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

constexpr size_t kReadBytes = size_t{256} << 10;
constexpr size_t kLastBytes = 4096;

absl::Status ReadError(const std::string& path) {
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot read ", Quoted(path)));
}

}  // namespace

absl::StatusOr<LineReader> LineReader::Open(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe waits for its writer and cannot be interrupted.
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return ReadError(path);
  LineReader reader(descriptor, path);
  struct stat file{};
  if (fstat(descriptor, &file) == 0 && S_ISDIR(file.st_mode)) {
    errno = EISDIR;
    return ReadError(path);
  }
  return reader;
}

LineReader::LineReader(LineReader&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

LineReader::~LineReader() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<LineReader::Fill> LineReader::Refill(Duration longest) {
  pollfd input{.fd = descriptor_, .events = POLLIN};
  const auto wait_ms = std::chrono::duration_cast<std::chrono::milliseconds>(longest).count();
  if (poll(&input, 1, static_cast<int>(wait_ms)) <= 0) return Fill::kNotYet;

  const size_t kept = std::min(end_ - begin_, kMaxLineBytes);
  if (begin_ > 0) std::copy_n(buffer_.data() + begin_, kept, buffer_.data());
  begin_ = 0;
  searched_ = end_ = kept;
  if (buffer_.size() < end_ + kReadBytes) buffer_.resize(end_ + kReadBytes);

  const ssize_t count = read(descriptor_, buffer_.data() + end_, kReadBytes);
  if (count < 0 && errno != EINTR && errno != EAGAIN) return ReadError(path_);
  if (count <= 0) return count == 0 ? Fill::kEnd : Fill::kNotYet;
  end_ += count;
  bytes_read_ += count;
  const size_t fresh = std::min<size_t>(count, kLastBytes);
  last_bytes_.append(buffer_, end_ - fresh, fresh);
  if (last_bytes_.size() > kLastBytes) last_bytes_.erase(0, last_bytes_.size() - kLastBytes);
  return Fill::kData;
}

std::optional<std::string_view> LineReader::NextLine() {
  const std::string_view text(buffer_.data(), end_);
  const size_t feed = text.find('\n', searched_);
  if (feed == std::string_view::npos) {
    searched_ = end_;
    return std::nullopt;
  }
  const std::string_view line = text.substr(begin_, std::min(feed - begin_, kMaxLineBytes));
  searched_ = begin_ = feed + 1;
  return line;
}

std::string_view LineReader::Tail() const {
  return std::string_view(buffer_).substr(begin_, std::min(end_ - begin_, kMaxLineBytes));
}

bool LineReader::MayHaveChanged() {
  struct stat opened{};
  struct stat named{};
  if (fstat(descriptor_, &opened) != 0 || stat(path_.c_str(), &named) != 0) return true;
  if (opened.st_ino != named.st_ino || opened.st_dev != named.st_dev) return true;

  const std::pair<int64_t, absl::Time> stamp(opened.st_size,
                                             absl::TimeFromTimespec(opened.st_mtim));
  const auto before = std::exchange(stamp_, stamp);
  if (!before || *before == stamp) return false;
  if (stamp.first == before->first) {
    // An append sets the time a moment before the size.
    absl::SleepFor(absl::Milliseconds(20));
    if (fstat(descriptor_, &opened) != 0) return true;
  }
  if (opened.st_size <= before->first) return true;

  std::string now(last_bytes_.size(), '\0');
  const ssize_t count = pread(descriptor_, now.data(), now.size(), bytes_read_ - std::ssize(now));
  return count != std::ssize(now) || now != last_bytes_;
}

bool LineReader::WrittenWithin(Duration period) const {
  struct stat file{};
  if (fstat(descriptor_, &file) != 0 || !S_ISREG(file.st_mode)) return false;
  const absl::Duration age = absl::Now() - absl::TimeFromTimespec(file.st_mtim);
  return absl::AbsDuration(age) < absl::FromChrono(period);
}

bool IsStream(const std::string& path) {
  std::error_code absent;
  return path == "-" || std::filesystem::is_other(path, absent);
}

}  // namespace graphsink
