#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace graphsink {

// Starts a command, with no standard input, as the leader of a new process group. `variable` is
// NAME=VALUE, which is added to our environment. The command gets SIGTERM when the calling thread
// ends.
absl::StatusOr<pid_t> Spawn(std::vector<std::string> command, const std::string& variable,
                            bool stdout_to_stderr);

// Sends a process group SIGTERM if this process is killed while the guard lives. The kernel's own
// death signal reaches only our child, and not what a start script has started.
class GroupGuard {
 public:
  explicit GroupGuard(pid_t group);
  GroupGuard(const GroupGuard&) = delete;
  GroupGuard& operator=(const GroupGuard&) = delete;
  ~GroupGuard();

 private:
  int lifeline_ = -1;
};

}  // namespace graphsink
