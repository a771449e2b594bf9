#include "sources/topic_source.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "delta/printable.h"
#include "sources/hold_note.h"

namespace graphsink {

using namespace std::chrono_literals;

absl::StatusOr<std::unique_ptr<TopicSource>> TopicSource::Open(TopicOptions options) {
  auto admin = kafka::Admin::Open(options.kafka, options.topics);
  if (!admin.ok()) return admin.status();
  return std::unique_ptr<TopicSource>(new TopicSource(std::move(options), *std::move(admin)));
}

TopicSource::TopicSource(TopicOptions options, std::unique_ptr<kafka::Admin> admin)
    : options_(std::move(options)), admin_(std::move(admin)) {}

std::vector<SourceState> TopicSource::Survey() {
  std::vector<SourceState> states;
  absl::StatusOr<SourceState> state;
  for (const std::string& topic : options_.topics) {
    // If no broker answered for one topic, none will for the next.
    if (!absl::IsUnavailable(state.status())) state = SurveyTopic(topic);
    states.push_back(state.value_or(
        SourceState{.name = topic, .problem = std::string(state.status().message())}));
  }
  if (std::string problem = GroupProblem(); !problem.empty()) {
    states.front().warnings.push_back(std::move(problem));
  }
  if (state.ok()) AddHolds(states);
  return states;
}

void TopicSource::AddHolds(std::vector<SourceState>& states) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<kafka::Group> group = shared_ ? group_.value_or(nullptr) : nullptr;
  lock.unlock();
  if (!group) return;
  std::set<PartitionId> partitions;
  for (const SourceState& state : states) {
    for (int32_t number = 0; number < std::ssize(state.ends); ++number) {
      partitions.insert({.source = state.name, .number = number});
    }
  }
  for (const auto& [id, committed] :
       group->Fetch(partitions, 250ms).value_or(kafka::GroupOffsets())) {
    const auto state = std::ranges::find(states, id.source, &SourceState::name);
    std::optional<Fault> held = HoldOf(committed.note);
    if (state == states.end() || !held) continue;
    state->held[id.number] = {.position = committed.offset, .held = std::move(held)};
  }
}

absl::StatusOr<SourceState> TopicSource::SurveyTopic(const std::string& topic) {
  const absl::StatusOr<kafka::TopicInfo> info = admin_->Describe(topic);
  if (!info.ok()) return info.status();
  SourceState state{.name = topic, .id = info->id};
  const auto ask = [&](kafka::Admin::Offset which) {
    return admin_->Offsets(topic, info->partitions, which)
        .value_or(std::vector<std::optional<int64_t>>(info->partitions));
  };
  state.ends = ask(kafka::Admin::Offset::kCommittedEnd);
  // Leaders that did not answer would make the survey wait once more.
  const bool any_answered =
      std::ranges::any_of(state.ends, [](auto end) { return end.has_value(); });
  state.published = any_answered ? ask(kafka::Admin::Offset::kEnd) : state.ends;
  if (const auto unknown = std::ranges::count(state.ends, std::optional<int64_t>()); unknown > 0) {
    state.warnings.push_back(absl::StrCat(
        "topic ", Quoted(topic), " has ", unknown,
        " partitions whose leader does not answer, so their lag may be more than it shows; check "
        "the brokers and their advertised.listeners"));
  }
  const Policy& policy = PolicyOf(topic);
  state.compacted = policy.compacted && options_.deltas;
  if (!policy.warning.empty()) state.warnings.push_back(policy.warning);
  return state;
}

const TopicSource::Policy& TopicSource::PolicyOf(const std::string& topic) {
  Policy& known = policies_[topic];
  if (Clock::now() < known.next_check) return known;
  const absl::StatusOr<std::string> answer = admin_->Setting(topic, kafka::kCleanupPolicy);
  if (!answer.ok() && !absl::IsPermissionDenied(answer.status())) return known;
  // An ACL may refuse the question, and then the topic is taken to be as it should.
  const std::string policy = answer.value_or("compact");
  known = {.compacted = absl::StrContains(policy, "compact")};
  if (policy != "compact" && options_.deltas) {
    known.warning = absl::StrCat(
        "topic ", Quoted(topic), " is not compacted (cleanup.policy=", Printable(policy),
        "), so retention will remove deltas that a rebuild needs; run: graphsink topic declare ",
        "--brokers ", Printable(options_.kafka.brokers), " --topic ", topic);
  } else if (policy != "compact" && admin_->Setting(topic, "retention.ms").value_or("-1") != "-1") {
    known.warning = absl::StrCat("retention will remove events of topic ", Quoted(topic),
                                 " that a rebuild needs; set its retention.ms to -1, or publish "
                                 "onward to a compacted topic");
  }
  known.next_check = Clock::now() + (known.warning.empty() ? 60s : 2s);
  return known;
}

std::string TopicSource::GroupProblem() {
  const std::scoped_lock lock(mutex_);
  if (!group_.ok()) return std::string(group_.status().message());
  return *group_ ? (*group_)->Problem() : "";
}

void TopicSource::Start(Intake& intake, bool shared) {
  const std::scoped_lock lock(mutex_);
  intake_ = &intake;
  shared_ = shared;
  for (int i = 0; i < options_.readers; ++i) {
    readers_.push_back(std::make_unique<TopicReader>(options_, *admin_, intake.NewDeliver()));
  }
  if (!shared && !options_.commit_if_private) return;
  group_ = kafka::Group::Create(
      options_.kafka, options_.group, shared ? options_.topics : std::vector<std::string>(),
      [&intake](std::set<PartitionId> granted) { intake.OnAssignment(std::move(granted)); });
}

void TopicSource::Read(ReadOrder order) {
  const std::scoped_lock lock(mutex_);
  if (order.search) {
    if (!searcher_) {
      searcher_ = std::make_unique<TopicReader>(options_, *admin_, intake_->NewSearchDeliver());
    }
    return searcher_->Read(std::move(order));
  }
  const size_t next = reader_of_.size() % readers_.size();
  readers_[reader_of_.try_emplace(order.partition, next).first->second]->Read(std::move(order));
}

void TopicSource::Commit(const std::map<PartitionId, Progress>& progress) {
  kafka::GroupOffsets offsets;
  for (const auto& [id, its] : progress) {
    offsets[id] = {.offset = its.position, .note = its.held ? HoldNote(*its.held) : ""};
  }
  const std::scoped_lock lock(mutex_);
  if (group_.ok() && *group_) (*group_)->Commit(offsets);
}

void TopicSource::Stop() {
  // They are destroyed outside the lock, because their threads may be calling the pipeline.
  std::unique_lock lock(mutex_);
  auto readers = std::move(readers_);
  if (searcher_) readers.push_back(std::move(searcher_));
  const auto group = std::exchange(group_, nullptr);
  lock.unlock();
  for (const auto& reader : readers) reader->RequestStop();
  admin_->Cancel();
}

}  // namespace graphsink
