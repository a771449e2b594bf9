#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kafka/offsets.h"
#include "kafka/options.h"

namespace graphsink::kafka {

// A consumer group that this sidecar commits offsets to, and may be a member of. It fetches
// nothing, so a store that is slow or down never costs the membership. Any thread may call it.
class Group {
 public:
  // Gets all the partitions that this member has, on the group's own thread.
  using OnAssignment = std::function<void(std::set<PartitionId>)>;

  // With no `topics`, it does not join.
  static absl::StatusOr<std::unique_ptr<Group>> Create(const Options& options,
                                                       const std::string& name,
                                                       const std::vector<std::string>& topics,
                                                       OnAssignment on_assignment);

  // Gives the last commit a few seconds, and leaves the group.
  virtual ~Group() = default;

  // Does not block.
  virtual void Commit(const GroupOffsets& offsets) = 0;

  // What is committed for these partitions, once no transaction is about to change it. (The admin
  // API's way of asking crashes librdkafka while the group has no coordinator.)
  virtual absl::StatusOr<GroupOffsets> Fetch(const std::set<PartitionId>& partitions,
                                             Duration timeout) = 0;

  // Why it cannot join or commit. Empty if it can.
  virtual std::string Problem() = 0;
};

}  // namespace graphsink::kafka
