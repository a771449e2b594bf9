#include "tools/export.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "delta/delta_json.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

absl::Status WriteError(std::string_view what) {
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", what));
}

// A link, a pipe or a device is written through, since a rename would replace it.
bool WritesInPlace(const std::string& path) {
  std::error_code absent;
  const std::filesystem::file_status file = std::filesystem::symlink_status(path, absent);
  return std::filesystem::exists(file) && !std::filesystem::is_regular_file(file);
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

  const std::string draft = WritesInPlace(path) ? path : absl::StrCat(path, ".part", getpid());
  std::FILE* file = std::fopen(draft.c_str(), "we");
  if (file == nullptr) return WriteError(Quoted(path));
  absl::Status status = scan_to(file);
  if (std::fclose(file) != 0) status.Update(WriteError(Quoted(path)));
  if (draft == path) return status;
  if (status.ok() && std::rename(draft.c_str(), path.c_str()) != 0)
    status = WriteError(Quoted(path));
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

absl::Status CheckExportPath(const std::string& path) {
  if (path == "-") return absl::OkStatus();
  std::error_code absent;
  if (std::filesystem::is_directory(path, absent)) {
    errno = EISDIR;
    return WriteError(Quoted(path));
  }
  const std::filesystem::path folder = std::filesystem::absolute(path, absent).parent_path();
  const bool writable = access(WritesInPlace(path) ? path.c_str() : folder.c_str(), W_OK) == 0;
  return writable ? absl::OkStatus() : WriteError(Quoted(path));
}

}  // namespace graphsink
