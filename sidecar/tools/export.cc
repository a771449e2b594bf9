#include "tools/export.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>

#include "absl/strings/str_cat.h"
#include "delta/delta_json.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

namespace fs = std::filesystem;

absl::Status WriteError(std::string_view what) {
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", what));
}

// The file that a finished draft replaces, behind any links. None for a pipe, a device or an open
// descriptor, which are written in place.
std::optional<fs::path> ReplacedFile(const std::string& path) {
  std::error_code absent;
  if (!fs::exists(fs::symlink_status(path, absent))) return fs::absolute(path, absent);
  const bool descriptor =
      fs::is_symlink(path, absent) && (path.starts_with("/dev/") || path.starts_with("/proc/"));
  if (descriptor || !fs::is_regular_file(path, absent)) return std::nullopt;
  return fs::canonical(path, absent);
}

// So that an export stays as private as its owner made the one before.
void CopyAccess(const fs::path& from, std::FILE* to) {
  struct stat last{};
  if (stat(from.c_str(), &last) != 0) return;
  const bool same_group = fchown(fileno(to), static_cast<uid_t>(-1), last.st_gid) == 0;
  fchmod(fileno(to), last.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
}

}  // namespace

absl::Status WriteElements(const Elements& elements, std::FILE* out) {
  DeltaWriter writer;
  std::string text;
  text.reserve(2 * elements.wire_bytes());
  for (const Delta& element : elements.items()) {
    const absl::StatusOr<std::string_view> line = writer.AsElement(element);
    if (!line.ok()) return line.status();
    text.append(*line).push_back('\n');
  }
  const bool written =
      std::fwrite(text.data(), 1, text.size(), out) == text.size() && std::fflush(out) == 0;
  return written ? absl::OkStatus() : WriteError("the elements");
}

absl::Status Export(GraphReader& reader, const ScanQuery& query, const std::string& path,
                    const std::function<absl::Status()>& confirm) {
  const auto scan_to = [&](std::FILE* out) {
    absl::Status status =
        reader.Scan(query, [out](const Elements& page) { return WriteElements(page, out); });
    return status.ok() ? confirm() : status;
  };
  if (path == "-") return scan_to(stdout);

  const std::optional<fs::path> replaced = ReplacedFile(path);
  const std::string draft = replaced ? absl::StrCat(replaced->string(), ".part", getpid()) : path;
  std::FILE* file = std::fopen(draft.c_str(), "we");
  if (file == nullptr) return WriteError(Quoted(path));
  if (replaced) CopyAccess(*replaced, file);
  absl::Status status = scan_to(file);
  if (std::fclose(file) != 0) status.Update(WriteError(Quoted(path)));
  if (!replaced) return status;
  if (status.ok() && std::rename(draft.c_str(), replaced->c_str()) != 0)
    status = WriteError(Quoted(path));
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

absl::Status CheckExportPath(const std::string& path) {
  if (path == "-") return absl::OkStatus();
  std::error_code absent;
  if (fs::is_directory(path, absent)) {
    errno = EISDIR;
    return WriteError(Quoted(path));
  }
  const std::optional<fs::path> replaced = ReplacedFile(path);
  const bool writable =
      access((replaced ? replaced->parent_path() : fs::path(path)).c_str(), W_OK) == 0;
  return writable ? absl::OkStatus() : WriteError(Quoted(path));
}

}  // namespace graphsink
