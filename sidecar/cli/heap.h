#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include "pipeline/poller.h"

namespace graphsink::cli {

// By default glibc gives each freed fetch, chunk and batch back to the kernel, and the page faults
// of getting them again take a tenth of the time. Call it before any thread starts.
void KeepFreedMemory();

// Gives back what has been kept so far.
void ReleaseFreedMemory();

// While it lives, gives that memory back once each time that the work has stopped.
class IdleTrimmer {
 public:
  explicit IdleTrimmer(std::function<bool()> idle) {
    poller_.Start([idle = std::move(idle), was_idle = true]() mutable {
      const bool is_idle = idle();
      if (!std::exchange(was_idle, is_idle) && is_idle) ReleaseFreedMemory();
      return std::chrono::seconds(2);
    });
  }

  ~IdleTrimmer() {
    poller_.RequestStop();
    poller_.Join();
  }

 private:
  Poller poller_;
};

}  // namespace graphsink::cli
