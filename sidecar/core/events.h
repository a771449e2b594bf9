#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "delta/checkpoint.h"
#include "delta/chunk.h"

// What sources and stores tell the core.
namespace graphsink {

struct PartitionId {
  std::string source;
  int32_t number = 0;

  auto operator<=>(const PartitionId&) const = default;
};

// Names one spell of reading a partition. Whatever carries an older epoch is ignored.
using Epoch = uint64_t;

enum class SourceKind : uint8_t {
  // Read from any offset, and split between the sidecars of a shared store.
  kTopic,
  // Read from any line.
  kFile,
  // Read once, so it has no checkpoints.
  kStream,
};

// What one topic or file is like now.
struct SourceState {
  std::string name;
  SourceKind kind = SourceKind::kTopic;
  // Why it cannot be read, and what to do. If set, the fields below are ignored.
  std::string problem;
  // Changes when the topic is re-created.
  std::string id;
  // For each partition, the offset after its last record, if that could be learnt.
  std::vector<std::optional<int64_t>> ends;
  // A stream that is still open: more belongs to "all that was there at the start".
  bool open_ended = false;
  std::vector<std::string> warnings;
};

// See FailureCause in sink.proto.
enum class Cause : uint8_t {
  kBrokenRule,
  kStoreRejected,
  kStoreFailed,
  kStoreCrashed,
  kCheckpointsNotKept,
  kSourceReplaced,
  kGap,
  kUnreadable,
};

// Why a partition cannot get past an offset. Its text is printable.
struct Fault {
  Cause cause = Cause::kBrokenRule;
  int64_t offset = 0;
  std::string key;
  std::string reason;
  std::optional<int64_t> timestamp_ms;

  [[nodiscard]] bool blamed() const {
    return cause == Cause::kBrokenRule || cause == Cause::kStoreRejected;
  }
  // Whether the store failed on the record, which was read without trouble.
  [[nodiscard]] bool from_store() const {
    return cause == Cause::kStoreRejected || cause == Cause::kStoreFailed ||
           cause == Cause::kStoreCrashed;
  }
  [[nodiscard]] bool about_record() const { return blamed() || from_store(); }
};

// The next chunk of a partition. An empty one with no fault says that the end was reached.
struct Arrival {
  PartitionId partition;
  Epoch epoch = 0;
  std::shared_ptr<const Chunk> chunk;
  // What stopped the reading, at chunk->to. Nothing more comes in this epoch.
  std::optional<Fault> fault;
};

// See GraphStoreStatusResponse in store.proto.
struct StoreReport {
  bool serving = false;
  std::vector<Checkpoint> checkpoints;
  std::string name;
  std::string detail;
  std::optional<int64_t> node_count;
  std::optional<int64_t> edge_count;
  bool shared = false;
  int32_t max_concurrent_calls = 0;
  int32_t preferred_batch_rows = 0;
  int32_t preferred_batch_bytes = 0;
  // Not the store's word: how often the connection to it has broken, as it does at a restart.
  int64_t disconnects = 0;
};

}  // namespace graphsink
