#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "rpc/address.h"

namespace graphsink {

// Runs a command as the store, with its address in GRAPHSINK_STORE, or likewise in another role. It
// starts the command again whenever it ends, and stops it on destruction or if this process is
// killed.
class StoreProcess {
 public:
  // Called on the supervising thread, with how many starts in a row have ended soon.
  using OnExit = std::function<void(int)>;

  // `stdout_to_stderr` is for when our standard output carries data.
  StoreProcess(std::vector<std::string> command, bool stdout_to_stderr, std::string role = "store")
      : command_(std::move(command)), stdout_to_stderr_(stdout_to_stderr), role_(std::move(role)) {}
  ~StoreProcess();

  // Returns the address to serve: the one given, or a socket in a new private folder.
  absl::StatusOr<rpc::Address> Prepare(const std::optional<rpc::Address>& given);

  // After Prepare. Fails if the command cannot be run at all.
  absl::Status Start(OnExit on_exit);

  // Ends the command with SIGKILL, and returns once it is gone. It is started again as usual.
  void Kill();

 private:
  void Supervise(std::promise<absl::Status> first_start, const OnExit& on_exit);
  [[nodiscard]] absl::StatusOr<pid_t> Launch() const;
  // Returns how the child ended.
  std::string Await(pid_t child, std::unique_lock<std::mutex>& lock);

  const std::vector<std::string> command_;
  const bool stdout_to_stderr_;
  const std::string role_;
  rpc::Address address_;
  std::string own_folder_;

  std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_. The child leads a process group, so that a wrapper's children end with it.
  pid_t child_ = 0;
  bool stopping_ = false;
  bool killed_ = false;

  std::thread thread_;
};

}  // namespace graphsink
