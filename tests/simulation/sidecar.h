#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <random>

#include "core/coordinator.h"
#include "decoders/delta_decoder.h"
#include "pipeline/fix_finder.h"
#include "pipeline/triage.h"
#include "simulation/world.h"

namespace graphsink::simulation {

// Plays the pipeline's threads around a real Coordinator. Each Step does one thing that one of them
// could do next, so a seed chooses an interleaving. It checks the rules of a call as it goes.
class Sidecar final : private DeadLetters {
 public:
  Sidecar(World& world, size_t number, std::mt19937_64& random);

  // With `faults`, calls may also conflict, fail or time out.
  void Step(bool faults);

  [[nodiscard]] const Coordinator& core() const { return core_; }

 private:
  struct Reading {
    ReadOrder order;
    int64_t position = 0;
    bool reported_end = false;
  };

  struct Call {
    std::shared_ptr<const Plan> plan;
    std::unique_ptr<BatchBuilder> builder;
    const Batch* batch = nullptr;
    bool sent = false;
    // Set once the store has run it.
    std::optional<absl::Status> result;
    // The sidecar gave up on it, but the store may run it yet.
    bool abandoned = false;
  };

  absl::Status Write(const RecordName& name, const Record& record,
                     std::string_view reason) override;
  void Cancel() override {}

  void TakeWork();
  void Survey();
  void Read(bool faults);
  void Operate();
  void Probe();
  void PlanCall();
  void AdvanceCall(bool faults);
  void CheckCall(const Call& call) const;
  size_t Below(size_t bound) { return random_() % bound; }

  World& world_;
  const size_t number_;
  std::mt19937_64& random_;
  Coordinator core_;
  Triage triage_;
  FixFinder finder_{std::make_unique<DeltaDecoder>()};
  bool dead_letters_fail_ = false;

  // Orders reach the reader late, so it goes on delivering for old ones.
  std::vector<ReadOrder> mail_;
  // By partition, and whether it is a search.
  std::map<std::pair<int32_t, bool>, Reading> readings_;
  std::list<Call> calls_;

  bool probing_ = false;
  std::optional<absl::StatusOr<StoreReport>> answer_;
  Instant next_probe_;
};

}  // namespace graphsink::simulation
