#include "core/holder.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Backoff kHoldBackoff{.first = 250ms, .longest = 5s};

Pass SupersededBy(int64_t offset) {
  return {.fate = Fate::kSuperseded,
          .reason = absl::StrCat("offset ", offset, " has a valid delta under its key")};
}

}  // namespace

bool Holder::Stands() const {
  if (!hold_ || hold_->retry_at == Instant::min()) return false;
  return !search_ || !hold_->fault.blamed() || search_->read_to >= search_->end;
}

void Holder::Begin(Fault fault, int64_t end, Instant now, std::optional<Duration> least_wait) {
  if (!hold_ || hold_->fault.offset != fault.offset) hold_ = Hold{.since = now};
  const bool news = hold_->attempts == 0 || hold_->fault.cause != fault.cause;
  if (fault.blamed() && context_.dead_letter_limit > 0 &&
      dead_letters_in_a_row_ >= context_.dead_letter_limit) {
    absl::StrAppend(&fault.reason, "; it is not dead-lettered, because the ",
                    dead_letters_in_a_row_, " records before it were (--dead-letter-limit)");
  }
  hold_->fault = std::move(fault);
  ++hold_->attempts;
  hold_->retry_at =
      least_wait ? now + std::max(*least_wait, kHoldBackoff.After(hold_->attempts)) : kNever;
  if (news) {
    ++context_.holds;
    Report(Refusal::Action::kHeld, hold_->fault);
    logged_at_ = now;
  } else if (now - logged_at_ >= kHoldReminder) {
    context_.Note(Notice::Level::kError,
                  absl::StrCat("still held: ", Describe(name_.id, name_.kind, hold_->fault)));
    logged_at_ = now;
  }
  if (supersedes_ && hold_->fault.blamed() && (news || !search_)) SearchFor(hold_->fault, end);
}

void Holder::Release() {
  context_.Note(Notice::Level::kInfo,
                absl::StrCat(Describe(name_.id, name_.kind), " is no longer held"));
  hold_.reset();
  EndSearchIfIdle();
}

void Holder::Forget() {
  hold_.reset();
  EndSearch();
}

void Holder::Report(Refusal::Action action, Fault fault) {
  // Whoever pushes is told, and could otherwise fill the log.
  if (action != Refusal::Action::kReturned) {
    context_.Note(
        action == Refusal::Action::kHeld ? Notice::Level::kError : Notice::Level::kWarning,
        absl::StrCat(NameOf(action), ": ", Describe(name_.id, name_.kind, fault)));
  }
  context_.work.refusals.push_back(
      {.action = action, .partition = name_.id, .fault = std::move(fault)});
}

void Holder::OnPassed(std::vector<Refusal> passed) {
  std::ranges::move(passed, std::back_inserter(passed_));
}

void Holder::ReportPassedBefore(int64_t offset) {
  for (; !passed_.empty() && passed_.front().fault.offset < offset; passed_.pop_front()) {
    Report(passed_.front().action, std::move(passed_.front().fault));
  }
}

void Holder::OnRewind() {
  acked_ = dead_letters_in_a_row_ = 0;
  // A search does not tell again what it has told once.
  EndSearch();
}

void Holder::ForgetRejections() {
  if (!passes_) return;
  std::erase_if(ChangePasses(),
                [](const auto& entry) { return entry.second.fate == Fate::kDeadLettered; });
}

Passes& Holder::ChangePasses() {
  const auto changed = passes_ ? std::make_shared<Passes>(*passes_) : std::make_shared<Passes>();
  // A refill finds the others again, but only an operator can name a skip.
  std::erase_if(*changed, [&](const auto& entry) {
    return entry.first < acked_ && entry.second.fate != Fate::kSkipped;
  });
  passes_ = changed;
  return *changed;
}

void Holder::Skip(int64_t offset) {
  const bool held = hold_ && hold_->fault.offset == offset;
  ChangePasses()[offset] = {.fate = Fate::kSkipped,
                            .reason = held ? hold_->fault.reason : "--skip names it"};
  if (held) hold_->retry_at = Instant::min();
}

bool Holder::DeadLetter(const Fault& fault) {
  if (fault.cause != Cause::kStoreRejected || !Replayable(name_.kind)) return false;
  if (dead_letters_in_a_row_ >= context_.dead_letter_limit) return false;
  if (passes_ && passes_->contains(fault.offset)) return false;
  ChangePasses()[fault.offset] = {.fate = Fate::kDeadLettered, .reason = fault.reason};
  return true;
}

void Holder::OnAcknowledged(std::span<const Slice> slices) {
  acked_ = slices.back().to().offset;
  ReportPassedBefore(acked_);
  for (const Slice& slice : slices) {
    if (slice.records().empty()) continue;
    dead_letters_in_a_row_ = slice.records().back().dead_letters_in_a_row;
  }
}

void Holder::SearchFor(const Fault& fault, int64_t end) {
  const bool valid = fault.cause == Cause::kStoreRejected;
  const bool covered = search_ && (!valid || search_->notes_valid) &&
                       search_->from <= fault.offset && fault.offset < search_->tracked_to;
  if (!covered) {
    search_ = {.epoch = ++context_.last_epoch,
               .from = fault.offset,
               .read_to = fault.offset,
               .notes_valid = valid};
    replaced_.clear();
    context_.work.orders.push_back({.partition = name_.id,
                                    .source_id = name_.source_id,
                                    .epoch = search_->epoch,
                                    .from = Position{.offset = fault.offset},
                                    .search = true,
                                    .notes_valid = valid});
  }
  search_->end = end;
}

void Holder::OnFindings(const Findings& findings) {
  if (!search_ || findings.epoch != search_->epoch) return;
  search_->read_to = findings.read_to;
  search_->tracked_to = findings.tracked_to;
  if (!findings.superseded.empty()) {
    Passes& passes = ChangePasses();
    for (const auto& [offset, by] : findings.superseded) {
      const bool held = hold_ && hold_->fault.offset == offset;
      passes[offset] = SupersededBy(by);
      if (held) hold_->retry_at = Instant::min();
    }
  }
  replaced_.insert(findings.replaced.begin(), findings.replaced.end());
  if (hold_ && Supersede(hold_->fault)) hold_->retry_at = Instant::min();
  // The hold's next try begins another.
  if (findings.failed) EndSearch();
  EndSearchIfIdle();
}

bool Holder::Supersede(const Fault& fault) {
  if (fault.cause != Cause::kStoreRejected || !supersedes_) return false;
  const auto found = replaced_.find(fault.offset);
  if (found == replaced_.end()) return false;
  // One that could not be dead-lettered has a pass that does not get it past.
  if (passes_ && passes_->contains(fault.offset) &&
      passes_->at(fault.offset).fate != Fate::kDeadLettered) {
    return false;
  }
  ChangePasses()[fault.offset] = SupersededBy(found->second);
  return true;
}

// It runs on to the end after a release, since bad records tend to come many at a time.
void Holder::EndSearchIfIdle() {
  if (search_ && !hold_ && search_->read_to >= search_->end) EndSearch();
}

void Holder::EndSearch() {
  if (!std::exchange(search_, std::nullopt)) return;
  context_.work.orders.push_back(
      {.partition = name_.id, .source_id = name_.source_id, .search = true});
}

}  // namespace graphsink
