#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/backoff.h"
#include "core/events.h"
#include "delta/batch_builder.h"

// The sidecar's status, as plain values. sink.proto explains the fields.
namespace graphsink {

enum class SinkState : uint8_t {
  kStarting,
  kWaitingForSource,
  kWaitingForStore,
  kCatchingUp,
  kCaughtUp,
  kHeld,
  kStopping,
  kPaused,
  kWaitingForConsumer,
};

enum class PartitionState : uint8_t { kStarting, kCatchingUp, kCaughtUp, kHeld, kElsewhere };

struct Problem {
  // Empty if there is none.
  std::string text;
  Instant since;
  // How often the text has changed since then.
  int changes = 0;
};

struct Hold {
  Fault fault;
  Instant since;
  int attempts = 0;
  Instant retry_at;
};

struct PartitionStatus {
  PartitionId id;
  SourceKind kind = SourceKind::kTopic;
  PartitionState state = PartitionState::kStarting;
  int64_t position = 0;
  int64_t end = 0;
  int64_t lag = 0;
  double lag_seconds = 0;
  Counts counts;
  std::optional<Hold> hold;
  int64_t gap = 0;
  // Whether the store has less than it once had.
  bool refilling = false;
  // The offset after the last record, committed or not, if the last survey learnt it.
  std::optional<int64_t> published;
};

struct SourceStatus {
  std::string name;
  std::string id;
  Problem problem;
};

struct StoreStatus {
  Problem problem;
  std::optional<StoreReport> report;
  int64_t calls = 0;
  int64_t retries = 0;
  int64_t rewinds = 0;
};

struct SinkStatus {
  SinkState state = SinkState::kStarting;
  double rate = 0;
  int64_t lag = 0;
  double lag_seconds = 0;
  Counts counts;
  std::vector<SourceStatus> sources;
  std::vector<PartitionStatus> partitions;
  StoreStatus store;
  std::vector<std::string> warnings;
  bool stream_at_risk = false;
  bool ready = false;
  Problem consumer_problem;
  // Holds begun so far.
  int64_t holds = 0;
};

inline constexpr std::string_view kStreamAtRisk =
    "the store went down after it had taken deltas from a stream, which cannot be read again; if "
    "the store does not keep its data, send the stream again";

inline constexpr std::string_view kPushesAtRisk =
    "the store went down after it had taken pushes, which cannot be read again; if the store does "
    "not keep its data, push them again, or push to a topic that fills it";

// "held", "dead-lettered".
std::string_view NameOf(Refusal::Action action);

// The first thing that keeps the store from being complete.
std::string Obstacle(const SinkStatus& status);

// "topic 'carts' partition 1", or "file 'deltas.jsonl'".
std::string Describe(const PartitionId& partition, SourceKind kind);

// The advice for a store that holds deltas which its topic no longer has.
std::string HowToRebuild(int32_t sink_version);

// Where the fault is and why: "topic 'carts' partition 1 offset 5, key 'node:c1': ...".
std::string Describe(const PartitionId& partition, SourceKind kind, const Fault& fault);

}  // namespace graphsink
