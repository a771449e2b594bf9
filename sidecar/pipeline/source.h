#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/events.h"
#include "core/work.h"
#include "delta/record.h"

namespace graphsink {

// The records in [from, to) of the partition that `order` asked for. `from` is the previous `to`,
// or at first the order's position. On reaching the partition's end for the first time in an
// epoch, a source delivers even if there is nothing.
struct Delivery {
  const ReadOrder* order = nullptr;
  Position from;
  Position to;
  std::span<const Record> records;
  // Why the source cannot read on from `to`.
  std::optional<Fault> fault;
};

// Decodes on the caller's thread, and blocks while the pipeline is full. After it returns false,
// deliver nothing more for that order.
using Deliver = std::function<bool(const Delivery&)>;

// The pipeline, as a source sees it. Never call it under a lock that Source's methods take.
class Intake {
 public:
  virtual ~Intake() = default;

  // One for each reading thread.
  virtual Deliver NewDeliver() = 0;

  // The same, for the thread that reads the orders of a search. It never blocks.
  virtual Deliver NewSearchDeliver() = 0;

  // The partitions that the group of a shared store now gives to this sidecar.
  virtual void OnAssignment(std::set<PartitionId> granted) = 0;

  // Asks for a Survey now.
  virtual void OnEndsMoved() = 0;
};

// Where records come from. Its methods are called from several threads.
class Source {
 public:
  virtual ~Source() = default;

  // What the topics or the file are like now. Called about once a second; it may block.
  virtual std::vector<SourceState> Survey() = 0;

  // Called once, before any Read. With `shared`, the source joins its group if it has one.
  virtual void Start(Intake& intake, bool shared) = 0;

  // Must not block.
  virtual void Read(ReadOrder order) = 0;

  // What the store has, for those who watch the source's side. Must not block.
  virtual void Commit(const std::map<PartitionId, Progress>& progress) = 0;

  // Ends its threads and makes Survey return at once.
  virtual void Stop() = 0;
};

// For a sidecar that only takes pushes.
class NoSource final : public Source {
 public:
  std::vector<SourceState> Survey() override { return {}; }
  void Start(Intake& /*intake*/, bool /*shared*/) override {}
  void Read(ReadOrder /*order*/) override {}
  void Commit(const std::map<PartitionId, Progress>& /*progress*/) override {}
  void Stop() override {}
};

}  // namespace graphsink
