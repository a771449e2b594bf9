#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace graphsink::security {

struct File {
  // The flag or setting that named it, for messages.
  std::string flag;
  // Empty if none was given.
  std::string path;

  // "--tls-cert 'tls.crt' " and then `what`.
  [[nodiscard]] absl::Status Mistake(std::string_view what) const;
};

using Files = std::vector<File>;
using Texts = std::vector<std::string>;

// Each file's text, without a byte-order mark or surrounding white space. An empty one is an error.
absl::StatusOr<Texts> Read(const Files& files);

// A pipe, such as a shell's <(...), can be read only once.
bool AnyIsPipe(const Files& files);

void WarnOfKeeping(const absl::Status& why);

// A value that follows its files. They are small, and are compared by content at each use, so it
// does not matter how they are replaced. Any thread may call it.
template <typename T>
class Watched {
 public:
  using Parse = std::function<absl::StatusOr<T>(const Texts&)>;

  // Fails if the files give no value now.
  static absl::StatusOr<std::shared_ptr<Watched>> Open(Files files, Parse parse) {
    std::shared_ptr<Watched> watched(new Watched(std::move(files), std::move(parse)));
    if (absl::Status status = watched->Refresh(); !status.ok()) return status;
    return watched;
  }

  // While the files give no value, as in the middle of a rotation, it is the last that they gave.
  // The pointer changes only when they do.
  std::shared_ptr<const T> Get() {
    const std::scoped_lock lock(mutex_);
    if (fixed_) return value_;
    const absl::Status status = Refresh();
    if (std::exchange(last_, status) != status && !status.ok()) WarnOfKeeping(status);
    return value_;
  }

 private:
  Watched(Files files, Parse parse)
      : files_(std::move(files)), parse_(std::move(parse)), fixed_(AnyIsPipe(files_)) {}

  absl::Status Refresh() {
    absl::StatusOr<Texts> texts = Read(files_);
    if (!texts.ok() || *texts == texts_) return texts.status();
    absl::StatusOr<T> value = parse_(*texts);
    if (!value.ok()) return value.status();
    texts_ = *std::move(texts);
    value_ = std::make_shared<const T>(*std::move(value));
    return absl::OkStatus();
  }

  const Files files_;
  const Parse parse_;
  const bool fixed_;

  std::mutex mutex_;
  // Guarded by mutex_.
  Texts texts_;
  std::shared_ptr<const T> value_;
  absl::Status last_;
};

using Secret = Watched<std::string>;

absl::StatusOr<std::shared_ptr<Secret>> OpenSecret(const File& file);

// A secret that must fit in a header.
absl::StatusOr<std::shared_ptr<Secret>> OpenToken(const File& file);

}  // namespace graphsink::security
