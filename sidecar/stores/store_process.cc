#include "stores/store_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/backoff.h"
#include "delta/printable.h"
#include "stores/spawn.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Backoff kRestartBackoff{.first = 100ms, .longest = 5s};
constexpr Duration kSteadyAfter = 10s;
constexpr Duration kStopGrace = 10s;

}  // namespace

absl::Status StoreProcess::Start(OnExit on_exit) {
  // The child gets its death signal when the thread that started it ends, so one thread starts all.
  std::promise<absl::Status> first_start;
  std::future<absl::Status> started = first_start.get_future();
  thread_ = std::thread(&StoreProcess::Supervise, this, std::move(first_start), std::move(on_exit));
  return started.get();
}

absl::StatusOr<rpc::Address> StoreProcess::Prepare(const std::optional<rpc::Address>& given) {
  if (given) return address_ = *given;
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "graphsink-XXXXXX";
  if (error || mkdtemp(folder.data()) == nullptr) {
    return absl::ErrnoToStatus(error ? error.value() : errno,
                               absl::StrCat("set TMPDIR or give --", role_,
                                            " an address; cannot make the ", role_, "'s socket"));
  }
  own_folder_ = folder;
  auto address = rpc::Address::Parse(absl::StrCat("unix:", folder, "/", role_, ".sock"));
  if (address.ok()) address_ = *address;
  return address;
}

StoreProcess::~StoreProcess() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  if (const pid_t group = child_; group != 0) {
    kill(-group, SIGTERM);
    const Instant deadline = Clock::now() + kStopGrace;
    while (kill(-group, 0) == 0 && Clock::now() < deadline) changed_.wait_for(lock, 10ms);
    if (kill(-group, SIGKILL) == 0)
      LOG(WARNING) << "the " << role_ << " ignored SIGTERM, and was killed";
  }
  lock.unlock();
  if (thread_.joinable()) thread_.join();
  std::error_code ignored;
  if (!own_folder_.empty()) std::filesystem::remove_all(own_folder_, ignored);
}

void StoreProcess::Kill() {
  std::unique_lock lock(mutex_);
  const pid_t child = child_;
  if (child == 0) return;
  killed_ = true;
  kill(-child, SIGKILL);
  changed_.wait(lock, [&] { return child_ != child; });
}

void StoreProcess::Supervise(std::promise<absl::Status> first_start, const OnExit& on_exit) {
  std::unique_lock lock(mutex_);
  absl::StatusOr<pid_t> child = Launch();
  first_start.set_value(child.status());
  if (!child.ok()) return;

  for (int short_lives = 0;; child = Launch()) {
    const Instant started = Clock::now();
    const std::string ending =
        child.ok() ? Await(*child, lock) : std::string(child.status().message());
    if (stopping_) return;
    if (std::exchange(killed_, false)) continue;
    short_lives = Clock::now() - started < kSteadyAfter ? short_lives + 1 : 1;
    constexpr int kAlwaysLogged = 5;
    constexpr int kThenOneIn = 12;
    LOG_IF(ERROR, short_lives <= kAlwaysLogged || short_lives % kThenOneIn == 0)
        << ending << "; starting it again";
    lock.unlock();
    on_exit(short_lives);
    lock.lock();
    if (changed_.wait_for(lock, kRestartBackoff.After(short_lives), [&] { return stopping_; })) {
      return;
    }
  }
}

std::string StoreProcess::Await(pid_t child, std::unique_lock<std::mutex>& lock) {
  const GroupGuard guard(child);
  child_ = child;
  lock.unlock();
  // It is reaped under the lock, so that its id is never signalled after it could be reused.
  siginfo_t info{};
  while (waitid(P_PID, child, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  lock.lock();
  if (!stopping_) kill(-child, SIGKILL);
  waitpid(child, nullptr, 0);
  child_ = 0;
  changed_.notify_all();
  return absl::StrCat("the ", role_, "'s command ", Quoted(command_.front()),
                      info.si_code == CLD_EXITED ? " exited with status " : " was ended by signal ",
                      info.si_status);
}

absl::StatusOr<pid_t> StoreProcess::Launch() const {
  // Some languages' servers will not bind over the socket that a killed one left.
  if (!own_folder_.empty()) unlink(address_.socket_path.c_str());

  return Spawn(command_,
               absl::StrCat("GRAPHSINK_", absl::AsciiStrToUpper(role_), "=", address_.text),
               stdout_to_stderr_);
}

}  // namespace graphsink
