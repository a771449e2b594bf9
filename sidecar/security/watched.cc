#include "security/watched.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "delta/byte_order_mark.h"
#include "delta/printable.h"

namespace graphsink::security {
namespace {

constexpr size_t kMostBytes = size_t{4} << 20;

absl::StatusOr<std::string> ReadOne(const File& file) {
  const auto cause = [] { return std::generic_category().message(errno); };
  const int descriptor = open(file.path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    // A path that leads nowhere may be the secret itself, in any encoding, so it is not repeated.
    const std::string why = cause();
    return absl::InvalidArgumentError(absl::StrCat(file.flag, " names no file that opens (", why,
                                                   "); it takes a path, not the file's content"));
  }
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  std::string bytes;
  std::array<char, 4096> buffer{};
  while (const ssize_t count = read(descriptor, buffer.data(), buffer.size())) {
    if (count < 0) return file.Mistake("cannot be read: " + cause());
    bytes.append(buffer.data(), count);
    if (bytes.size() > kMostBytes) return file.Mistake("is over the limit of 4 MiB");
  }
  const std::string_view text = absl::StripAsciiWhitespace(WithoutByteOrderMark(bytes));
  if (text.empty()) return file.Mistake("is empty");
  if (text.contains('\0')) {
    return file.Mistake("is not text; save a secret as UTF-8, and a certificate or key as PEM");
  }
  if (text.contains('\r') && !text.contains('\n')) {
    return file.Mistake("has lines that end in a bare carriage return; save it with LF or CRLF");
  }
  return std::string(text);
}

}  // namespace

absl::Status File::Mistake(std::string_view what) const {
  return absl::InvalidArgumentError(absl::StrCat(flag, " '", Printable(path), "' ", what));
}

absl::StatusOr<Texts> Read(const Files& files) {
  Texts texts;
  for (const File& file : files) {
    absl::StatusOr<std::string> text = ReadOne(file);
    if (!text.ok()) return text.status();
    texts.push_back(*std::move(text));
  }
  return texts;
}

bool AnyIsPipe(const Files& files) {
  return std::ranges::any_of(files, [](const File& file) {
    std::error_code absent;
    return std::filesystem::is_fifo(file.path, absent);
  });
}

void WarnOfKeeping(const absl::Status& why) {
  LOG(WARNING) << why.message() << "; what it held before stays in use";
}

absl::StatusOr<std::shared_ptr<Secret>> OpenSecret(const File& file) {
  return Secret::Open({file}, [](const Texts& texts) { return texts.front(); });
}

absl::StatusOr<std::shared_ptr<Secret>> OpenToken(const File& file) {
  return Secret::Open({file}, [file](const Texts& texts) -> absl::StatusOr<std::string> {
    if (std::ranges::all_of(texts.front(), absl::ascii_isprint)) return texts.front();
    return file.Mistake("is not a token, which is one line of printable ASCII");
  });
}

}  // namespace graphsink::security
