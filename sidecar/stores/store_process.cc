#include "stores/store_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "core/backoff.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kAddressVariable = "GRAPHSINK_STORE=";
constexpr Backoff kRestartBackoff{.first = 100ms, .longest = 5s};
constexpr Duration kSteadyAfter = 10s;
constexpr Duration kStopGrace = 10s;

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Runs between fork and exec, where only async-signal-safe calls are allowed.
[[noreturn]] void BecomeStore(char** command, char** environment, bool stdout_to_stderr,
                              pid_t parent, int report) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::ignore = signal(SIGPIPE, SIG_DFL);
  // Our standard input may be the source.
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (stdout_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
  if (getppid() == parent) execvpe(command[0], command, environment);
  const int error = errno;
  std::ignore = write(report, &error, sizeof(error));
  _exit(EXIT_FAILURE);
}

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
                               "set TMPDIR or give --store; cannot make the store's socket");
  }
  own_folder_ = folder;
  auto address = rpc::Address::Parse(absl::StrCat("unix:", folder, "/store.sock"));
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
    if (kill(-group, SIGKILL) == 0) LOG(WARNING) << "the store ignored SIGTERM, and was killed";
  }
  lock.unlock();
  if (thread_.joinable()) thread_.join();
  std::error_code ignored;
  if (!own_folder_.empty()) std::filesystem::remove_all(own_folder_, ignored);
}

void StoreProcess::Supervise(std::promise<absl::Status> first_start, const OnExit& on_exit) {
  std::unique_lock lock(mutex_);
  absl::StatusOr<pid_t> child = Spawn();
  first_start.set_value(child.status());
  if (!child.ok()) return;

  for (int short_lives = 0;; child = Spawn()) {
    const Instant started = Clock::now();
    const std::string ending =
        child.ok() ? Await(*child, lock) : std::string(child.status().message());
    if (stopping_) return;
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
  return absl::StrCat("the store's command ", Quoted(command_.front()),
                      info.si_code == CLD_EXITED ? " exited with status " : " was ended by signal ",
                      info.si_status);
}

absl::StatusOr<pid_t> StoreProcess::Spawn() const {
  // Some languages' servers will not bind over the socket that a killed one left.
  if (!own_folder_.empty()) unlink(address_.socket_path.c_str());

  std::vector<std::string> command = command_;
  std::vector<std::string> environment = {absl::StrCat(kAddressVariable, address_.text)};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with(kAddressVariable)) {
      environment.emplace_back(*variable);
    }
  }
  std::vector<char*> command_pointers = Pointers(command);
  std::vector<char*> environment_pointers = Pointers(environment);

  // A failed exec writes its errno here, and one that succeeds closes it.
  std::array<int, 2> report{};
  if (pipe2(report.data(), O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "cannot make a pipe");
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    BecomeStore(command_pointers.data(), environment_pointers.data(), stdout_to_stderr_, parent,
                report[1]);
  }
  int error = errno;
  close(report[1]);
  const bool failed = child < 0 || read(report[0], &error, sizeof(error)) > 0;
  close(report[0]);
  if (!failed) return child;
  if (child > 0) waitpid(child, nullptr, 0);
  return absl::ErrnoToStatus(error,
                             absl::StrCat("cannot run the store's command ", Quoted(command[0])));
}

}  // namespace graphsink
