#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "delta/delta.h"
#include "delta/text_arena.h"

// The queries of reader.proto, which explains them.
namespace graphsink {

// Elements, as the deltas that would make them, with their own text.
class Elements {
 public:
  void Add(Delta element) {
    for (std::string_view* text :
         {&element.id, &element.shape, &element.from, &element.to, &element.properties}) {
      *text = text_.Copy(*text);
    }
    wire_bytes_ += element.WireBytes();
    items_.push_back(element);
  }

  [[nodiscard]] const std::vector<Delta>& items() const { return items_; }
  [[nodiscard]] size_t wire_bytes() const { return wire_bytes_; }

 private:
  std::vector<Delta> items_;
  TextArena text_;
  size_t wire_bytes_ = 0;
};

struct GetQuery {
  struct EdgeKey {
    std::string id;
    std::string type;
    std::string from;
    std::string to;
  };

  std::vector<std::string> node_ids;
  std::vector<EdgeKey> edges;
  bool include_deleted = false;
  // For a store in another process.
  std::chrono::steady_clock::duration timeout = std::chrono::minutes(1);
};

enum class Direction : uint8_t { kOut, kIn, kBoth };

struct NeighborsQuery {
  std::string node_id;
  Direction direction = Direction::kBoth;
  std::vector<std::string> types;
  int32_t depth = 1;
  int32_t limit = 1000;
  bool include_deleted = false;
};

struct Neighborhood {
  Elements elements;
  bool truncated = false;
};

struct ScanQuery {
  std::vector<std::string> labels;
  std::vector<std::string> types;
  bool include_deleted = false;
};

// Any number of threads may call it, while deltas are applied.
class GraphReader {
 public:
  // An error ends the scan, which returns it.
  using PageHandler = std::function<absl::Status(const Elements&)>;

  virtual ~GraphReader() = default;

  virtual absl::StatusOr<Elements> Get(const GetQuery& query) = 0;
  virtual absl::StatusOr<Neighborhood> Neighbors(const NeighborsQuery& query) = 0;
  virtual absl::Status Scan(const ScanQuery& query, const PageHandler& handle) = 0;

  // Makes running and later calls that wait for another process fail at once.
  virtual void Cancel() {}
};

}  // namespace graphsink
