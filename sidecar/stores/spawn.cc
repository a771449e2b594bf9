#include "stores/spawn.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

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

// A process of its own, under the same limits. A byte dismisses it, and the end of the line does
// not.
[[noreturn]] void Guard(pid_t group, int lifeline) {
  setsid();
  prctl(PR_SET_NAME, "store-guard");
  dup2(lifeline, STDIN_FILENO);
  // It must not keep our sockets and locks alive, nor the other end of its own line.
  if (syscall(SYS_close_range, STDIN_FILENO + 1, ~0U, 0) != 0) _exit(EXIT_FAILURE);
  char dismissal = 0;
  if (read(STDIN_FILENO, &dismissal, 1) == 0) kill(-group, SIGTERM);
  _exit(EXIT_SUCCESS);
}

}  // namespace

absl::StatusOr<pid_t> Spawn(std::vector<std::string> command, const std::string& variable,
                            bool stdout_to_stderr) {
  const std::string name = variable.substr(0, variable.find('=') + 1);
  std::vector<std::string> environment = {variable};
  for (char** ours = environ; *ours != nullptr; ++ours) {
    if (!std::string_view(*ours).starts_with(name)) environment.emplace_back(*ours);
  }
  std::vector<char*> command_pointers = Pointers(command);
  std::vector<char*> environment_pointers = Pointers(environment);

  // A failed exec writes its errno here, and one that succeeds closes it.
  std::array<int, 2> report{};
  if (pipe2(report.data(), O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "cannot make a pipe");
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    BecomeStore(command_pointers.data(), environment_pointers.data(), stdout_to_stderr, parent,
                report[1]);
  }
  int error = errno;
  close(report[1]);
  const bool failed = child < 0 || read(report[0], &error, sizeof(error)) > 0;
  close(report[0]);
  if (!failed) return child;
  if (child > 0) waitpid(child, nullptr, 0);
  return absl::ErrnoToStatus(error, absl::StrCat("cannot run the command ", Quoted(command[0])));
}

GroupGuard::GroupGuard(pid_t group) {
  // When a container's first process ends, so does everything in it.
  std::array<int, 2> line{};
  if (getpid() == 1 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line.data()) != 0) return;
  // Forking twice leaves the store as our only child.
  const pid_t between = fork();
  if (between == 0) {
    if (fork() == 0) Guard(group, line[0]);
    _exit(EXIT_SUCCESS);
  }
  if (between > 0) waitpid(between, nullptr, 0);
  close(line[0]);
  lifeline_ = line[1];
}

GroupGuard::~GroupGuard() {
  if (lifeline_ < 0) return;
  send(lifeline_, "", 1, MSG_NOSIGNAL);
  close(lifeline_);
}

}  // namespace graphsink
