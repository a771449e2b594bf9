#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/context.h"
#include "core/status.h"

namespace graphsink {

// The record that holds a partition, and the three ways past one: a skip, a later delta under its
// key, and the dead-letter topic. A record is passed when it is read again.
class Holder {
 public:
  Holder(const PartitionName& name, PartitionContext& context) : name_(name), context_(context) {}

  [[nodiscard]] const std::optional<Hold>& hold() const { return hold_; }
  [[nodiscard]] bool Is(Cause cause) const { return hold_ && hold_->fault.cause == cause; }
  [[nodiscard]] bool AwaitsRetry(Instant now) const { return hold_ && now < hold_->retry_at; }
  // Whether the hold stands: no search for a fix has yet to reach the end that it began with.
  [[nodiscard]] bool Stands() const;

  // `end` is the partition's. With no `least_wait`, the record is never tried again.
  void Begin(Fault fault, int64_t end, Instant now, std::optional<Duration> least_wait);
  // Both end the hold, but only Release says so in the log.
  void Release();
  void Forget();

  // Logs a record that was passed or returned, and shows it to watchers.
  void Report(Refusal::Action action, Fault fault);
  // A reader has passed these. Each is reported once the store is past it, and not before.
  void OnPassed(std::vector<Refusal> passed);
  void ReportPassedBefore(int64_t offset);
  void ForgetPassed() { passed_.clear(); }

  // What a reader is to pass. A change makes a new one.
  [[nodiscard]] const std::shared_ptr<const Passes>& passes() const { return passes_; }
  void Skip(int64_t offset);
  // Whether a record that the store rejects will now go to the dead-letter topic.
  bool DeadLetter(const Fault& fault);
  [[nodiscard]] int dead_letters_in_a_row() const { return dead_letters_in_a_row_; }
  void OnAcknowledged(std::span<const Slice> slices);
  void OnRewind();
  // Has the store asked again about the records that it rejected.
  void ForgetRejections();

  // Whether a later delta under a blamed record's key releases it.
  void SetSupersedes(bool supersedes) { supersedes_ = supersedes; }
  void OnFindings(const Findings& findings);
  // Whether a record that the store rejects will now be passed, for a fix that is already known.
  bool Supersede(const Fault& fault);

 private:
  // A reading of the records after a held one, for deltas that supersede it or later bad ones.
  struct Search {
    Epoch epoch = 0;
    int64_t from = 0;
    int64_t read_to = 0;
    int64_t tracked_to = 0;
    // The partition's end when the hold began.
    int64_t end = 0;
    bool notes_valid = false;
  };

  void SearchFor(const Fault& fault, int64_t end);
  void EndSearchIfIdle();
  void EndSearch();
  Passes& ChangePasses();

  const PartitionName& name_;
  PartitionContext& context_;

  std::optional<Hold> hold_;
  Instant logged_at_;
  std::shared_ptr<const Passes> passes_;
  std::deque<Refusal> passed_;
  int64_t acked_ = 0;
  int dead_letters_in_a_row_ = 0;
  bool supersedes_ = false;
  std::optional<Search> search_;
  // What the last search has found of Findings::replaced.
  std::map<int64_t, int64_t> replaced_;
};

inline constexpr Duration kHoldReminder = std::chrono::minutes(5);

}  // namespace graphsink
