#pragma once

#include <httplib.h>

#include <filesystem>
#include <functional>
#include <future>
#include <utility>
#include <vector>

#include "core/backoff.h"

// Where httplib's own handling of connections will not do.
namespace graphsink {

// httplib waits for each request that is still coming, however slowly, and keeps its sockets to
// itself.
inline void StopReadingAt(int port) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int socket = std::stoi(entry.path().filename());
    // The port is at the same place in an IPv4 address.
    sockaddr_in6 own{};
    socklen_t size = sizeof(own);
    const bool named = getsockname(socket, reinterpret_cast<sockaddr*>(&own), &size) == 0;
    const bool tcp = own.sin6_family == AF_INET || own.sin6_family == AF_INET6;
    if (named && tcp && std::cmp_equal(ntohs(own.sin6_port), port)) shutdown(socket, SHUT_RD);
  }
}

// In a burst, httplib's own pool leaves connections queued until others have closed.
class ThreadEach final : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    std::erase_if(running_, [](const std::future<void>& each) {
      return each.wait_for(Duration::zero()) == std::future_status::ready;
    });
    if (running_.size() >= kMostThreads) return false;
    running_.push_back(std::async(std::launch::async, std::move(serve)));
    return true;
  }

  void shutdown() override { running_.clear(); }

 private:
  // A connection keeps its thread, so there must be far more than pushes can take, or a probe
  // waits.
  static constexpr size_t kMostThreads = 1024;

  // Destroying one waits for its thread.
  std::vector<std::future<void>> running_;
};

}  // namespace graphsink
