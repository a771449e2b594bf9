#pragma once

#include <functional>
#include <random>
#include <thread>
#include <utility>
#include <vector>

namespace graphsink::test {

using Random = std::mt19937_64;

// Threads that each repeat a step until the crowd is stopped or destroyed.
class Crowd {
 public:
  explicit Crowd(uint64_t seed = 0) : seeds_(seed) {}
  ~Crowd() { Stop(); }

  void Add(std::function<void(Random&)> step) {
    threads_.emplace_back([step = std::move(step), seed = seeds_()](const std::stop_token& stop) {
      Random random(seed);
      do {
        step(random);
        // Uneven gaps vary the order in which threads meet, and let the others run on few cores.
        std::this_thread::sleep_for(std::chrono::microseconds(random() % 2000));
      } while (!stop.stop_requested());
    });
  }

  void Stop() {
    for (std::jthread& thread : threads_) thread.request_stop();
    threads_.clear();
  }

 private:
  Random seeds_;
  std::vector<std::jthread> threads_;
};

}  // namespace graphsink::test
