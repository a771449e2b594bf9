#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kafka/admin.h"
#include "kafka/group.h"
#include "pipeline/source.h"
#include "sources/topic_options.h"
#include "sources/topic_reader.h"

namespace graphsink {

// Kafka topics. It spreads their partitions over its readers.
class TopicSource final : public Source {
 public:
  // Fails only on wrong options. A broker or topic that is missing shows in Survey.
  static absl::StatusOr<std::unique_ptr<TopicSource>> Open(TopicOptions options);
  ~TopicSource() override { Stop(); }

  std::vector<SourceState> Survey() override;
  void Start(Intake& intake, bool shared) override;
  void Read(ReadOrder order) override;
  void Commit(const std::map<PartitionId, Progress>& progress) override;
  void Stop() override;

 private:
  struct Policy {
    bool compacted = false;
    std::string warning;
    Instant next_check;
  };

  TopicSource(TopicOptions options, std::unique_ptr<kafka::Admin> admin);
  absl::StatusOr<SourceState> SurveyTopic(const std::string& topic);
  const Policy& PolicyOf(const std::string& topic);
  void AddHolds(std::vector<SourceState>& states);
  std::string GroupProblem();

  const TopicOptions options_;
  const std::unique_ptr<kafka::Admin> admin_;
  // The surveying thread's.
  std::map<std::string, Policy> policies_;

  std::mutex mutex_;
  // Guarded by mutex_.
  std::vector<std::unique_ptr<TopicReader>> readers_;
  std::map<PartitionId, size_t> reader_of_;
  // Made for the first search.
  std::unique_ptr<TopicReader> searcher_;
  Intake* intake_ = nullptr;
  bool shared_ = false;
  absl::StatusOr<std::shared_ptr<kafka::Group>> group_ = nullptr;
};

}  // namespace graphsink
