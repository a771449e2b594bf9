#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/backoff.h"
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
  // A stream of requests, each of which is one record and gets a reply.
  kPush,
};

// What a file's source id starts with.
inline constexpr std::string_view kFileIdPrefix = "file:";

// The name of the one source of that kind. No topic can have it.
inline constexpr std::string_view kPushSource = "pushed records";

inline bool Replayable(SourceKind kind) {
  return kind == SourceKind::kTopic || kind == SourceKind::kFile;
}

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
  kConsumerFailed,
};

// Why a partition cannot get past an offset. Its text is printable.
struct Fault {
  Cause cause = Cause::kBrokenRule;
  int64_t offset = 0;
  std::string key;
  std::string reason;
  std::optional<int64_t> timestamp_ms;
  // The least wait before another try, for a record whose tries cost the other partitions too.
  Duration rest{};

  bool operator==(const Fault&) const = default;

  [[nodiscard]] bool blamed() const {
    return cause == Cause::kBrokenRule || cause == Cause::kStoreRejected;
  }
  // Whether the store failed on the record, which was read without trouble.
  [[nodiscard]] bool from_store() const {
    return cause == Cause::kStoreRejected || cause == Cause::kStoreFailed ||
           cause == Cause::kStoreCrashed;
  }
  [[nodiscard]] bool about_record() const {
    return blamed() || from_store() || cause == Cause::kConsumerFailed;
  }
};

// How far a sidecar has got with a partition, as it tells its group.
struct Progress {
  int64_t position = 0;
  // What holds it, once more tries are unlikely to help.
  std::optional<Fault> held;

  bool operator==(const Progress&) const = default;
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
  // Where they differ from `ends`: the offsets after the last records, committed or not.
  std::vector<std::optional<int64_t>> published;
  // The partitions that the group's sidecars say they hold.
  std::map<int32_t, Progress> held;
  // Whether a record makes the earlier ones under its key obsolete.
  bool compacted = false;
  // Not the source's word: the fingerprint of the mapping's rules for it, if there is a mapping.
  std::string rules;
};

// A record that was not applied, and what became of it.
struct Refusal {
  enum class Action : uint8_t { kHeld, kSkipped, kSuperseded, kDeadLettered, kReturned };

  Action action = Action::kHeld;
  PartitionId partition;
  Fault fault;
};

// The next chunk of a partition. An empty one with no fault says that the end was reached.
struct Arrival {
  PartitionId partition;
  Epoch epoch = 0;
  std::shared_ptr<const Chunk> chunk;
  // What stopped the reading, at chunk->to. Nothing more comes in this epoch.
  std::optional<Fault> fault;
  // The chunk's records that were passed rather than decoded.
  std::vector<Refusal> passed;
};

// What a search for fixes has found since it last said.
struct Findings {
  PartitionId partition;
  Epoch epoch = 0;
  int64_t read_to = 0;
  // It knows the key of every record before this offset that it has to note.
  int64_t tracked_to = 0;
  // A bad record's offset, and that of a later valid delta under its key.
  std::vector<std::pair<int64_t, int64_t>> superseded;
  // The same for valid records, which are passed only if the store rejects them.
  std::vector<std::pair<int64_t, int64_t>> replaced;
  // Nothing more comes in this epoch.
  bool failed = false;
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
  // From a store that can outlive its checkpoints: sinks and sources that have filled it.
  std::vector<Checkpoint> filled_from;
};

}  // namespace graphsink
