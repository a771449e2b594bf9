#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "delta/delta.h"

// What the fuzz targets know to be true of any input. A check that fails ends the process.
namespace graphsink::fuzz {

inline std::string_view TextOf(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// By simdjson's full parser. Numbers of any size and lone surrogates count, as in JSON's grammar.
bool IsJson(std::string_view text);

// Everything that a delta says, for comparing.
std::string Describe(const Delta& delta);

// Checks the format's rules and store.proto's guarantees, and that the delta reads back the same
// once it is written.
void CheckDelta(const Delta& delta);

// A refusal blames the input, and its message is safe to log.
void CheckRefusal(const absl::Status& status);

// The same text as an editor on Windows saves it.
std::string AsOnWindows(std::string_view text);

// A file with no name on any disk.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  void Append(std::string_view text) const;
  [[nodiscard]] std::string path() const;

 private:
  int descriptor_;
};

}  // namespace graphsink::fuzz
