#include "tools/export.h"

#include <simdjson.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

using Builder = simdjson::builder::string_builder;

void AppendMember(Builder& line, std::string_view before, std::string_view text) {
  line.append_raw(before);
  line.escape_and_append_with_quotes(text);
}

absl::Status AppendLine(const Delta& element, Builder& line, std::string& scratch) {
  AppendMember(line,
               element.is_node() ? R"({"element":"node","id":)" : R"({"element":"edge","id":)",
               element.id);
  line.append_raw(R"(,"version":)");
  line.append(element.version);
  line.append_raw(element.deleted ? R"(,"deleted":true)" : R"(,"deleted":false)");
  if (element.is_node()) {
    line.append_raw(R"(,"labels":[)");
    std::string_view comma;
    for (const std::string_view label : SplitLabels(element.shape)) {
      AppendMember(line, std::exchange(comma, ","), label);
    }
    line.append(']');
  } else {
    AppendMember(line, R"(,"type":)", element.shape);
    AppendMember(line, R"(,"from":)", element.from);
    AppendMember(line, R"(,"to":)", element.to);
  }
  // Properties keep the white space that their writer gave them, line feeds included.
  scratch.resize(element.properties.size() + simdjson::SIMDJSON_PADDING);
  size_t size = 0;
  if (simdjson::minify(element.properties.data(), element.properties.size(), scratch.data(),
                       size)) {
    return absl::DataLossError(
        absl::StrCat("the store's properties of ", Quoted(ElementKey(element)), " are not JSON"));
  }
  line.append_raw(R"(,"properties":)");
  line.append_raw(scratch.data(), size);
  line.append_raw("}\n");
  return absl::OkStatus();
}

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
  Builder lines(2 * elements.wire_bytes() + 1);
  std::string scratch;
  for (const Delta& element : elements.items()) {
    if (absl::Status status = AppendLine(element, lines, scratch); !status.ok()) return status;
  }
  const std::string_view text = lines.view().value();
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
