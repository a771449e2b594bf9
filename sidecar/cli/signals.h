#pragma once

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <thread>

namespace graphsink::cli {

// Keeps SIGTERM and SIGINT for StopSignal. Call it before any thread starts, so that all inherit
// it.
inline sigset_t HoldStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A closed pipe must be an error to report, not the end of the process.
  std::ignore = signal(SIGPIPE, SIG_IGN);
  return signals;
}

// While it lives, the first of those signals calls `stop`, and a second SIGINT exits at once.
class StopSignal {
 public:
  explicit StopSignal(std::function<void()> stop)
      : thread_([this, stop = std::move(stop)] {
          const sigset_t signals = HoldStopSignals();
          int number = 0;
          for (bool first = true; sigwait(&signals, &number) == 0 && !ended_; first = false) {
            constexpr int kKilledBySignal = 128;
            if (!first && number == SIGINT) std::_Exit(kKilledBySignal + number);
            stop();
          }
        }) {}

  ~StopSignal() {
    ended_ = true;
    // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): the thread waits for it.
    pthread_kill(thread_.native_handle(), SIGTERM);
    thread_.join();
  }

 private:
  std::atomic<bool> ended_ = false;
  std::thread thread_;
};

}  // namespace graphsink::cli
