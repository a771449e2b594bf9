#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/backoff.h"
#include "delta/batch.h"
#include "stores/checkpoint_table.h"

// What the simulated sidecars share: a topic, a store and a clock.
namespace graphsink::simulation {

struct LogRecord {
  int64_t offset = 0;
  // Empty for a record with no value.
  std::string value;
  // What the value says, known without the parser. The id is empty if it says nothing.
  std::string id;
  int64_t version = 0;
  bool broken = false;
  std::string key;
};

struct Log {
  std::vector<LogRecord> records;
  // Past the last record, where a transaction's marker has used an offset.
  int64_t end = 0;
};

// A store as a plain map from a node's id to its version.
struct StoreState {
  std::map<std::string, int64_t> versions;
  CheckpointTable checkpoints;

  [[nodiscard]] int64_t PositionOf(int32_t partition) const {
    for (const Checkpoint& checkpoint : checkpoints.All()) {
      if (checkpoint.key.partition == partition) return checkpoint.position.offset;
    }
    return 0;
  }
};

// What the store does with a batch that has a certain node in it.
enum class Poison : uint8_t { kRejects, kThrows, kDies };

struct World {
  absl::Status Apply(const Batch& batch) {
    if (!store_up) return absl::UnavailableError("down");
    if (absl::Status status = store.checkpoints.Check(batch.ranges); !status.ok()) return status;
    for (const Batch::Group& group : batch.groups) {
      for (const Delta* delta : group) {
        // Rows before a poisoned one stay applied, as in a store with no transactions.
        if (const auto found = poisons.find(std::string(delta->id)); found != poisons.end()) {
          return Suffer(found->second);
        }
        int64_t& version = store.versions.try_emplace(std::string(delta->id), -1).first->second;
        version = std::max(version, delta->version);
      }
    }
    store.checkpoints.Save(batch.ranges);
    for (const Range& range : batch.ranges) {
      int64_t& highest = highest_applied[range.to.key.partition];
      highest = std::max(highest, range.to.position.offset);
    }
    return absl::OkStatus();
  }

  absl::Status Suffer(Poison poison) {
    if (poison == Poison::kRejects) return absl::InvalidArgumentError("rejected");
    if (poison == Poison::kThrows) return absl::InternalError("thrown");
    StopStore();
    return absl::UnavailableError("died");
  }

  void StopStore() {
    store_up = false;
    if (!durable) store = {};
  }

  Instant now = Instant() + std::chrono::hours(1);
  std::vector<Log> logs;
  // The sidecar that the group gives each partition to.
  std::vector<size_t> owners;

  bool compacted = false;
  bool has_dead_letter_topic = false;
  // By partition and offset.
  std::set<std::pair<int32_t, int64_t>> dead_letters;
  std::set<std::pair<int32_t, int64_t>> skipped;

  bool shared = false;
  bool durable = false;
  int32_t calls = 1;
  bool store_up = true;
  StoreState store;
  std::map<std::string, Poison> poisons;
  std::map<int32_t, int64_t> highest_applied;
};

}  // namespace graphsink::simulation
