#include "cli/heap.h"

#include <malloc.h>

#include <cstdlib>
#include <mutex>
#include <semaphore>
#include <system_error>
#include <thread>
#include <vector>

#include "absl/log/log.h"

namespace graphsink::cli {
namespace {

// What glibc allows on two cores. On more, it would give each thread an arena to keep memory in.
constexpr int kArenas = 16;
constexpr int kKeptBytes = 16 << 20;
// A smaller block does not make glibc look at the arena's end when it is freed.
constexpr int kLargeBlockBytes = 128 << 10;

void Set(int option, int value) { mallopt(option, value); }  // NOLINT(concurrency-mt-unsafe)

// Threads that live side by side first get the arenas that are unused, and then each one in turn.
void FreeALargeBlockInEachArena() {
  std::mutex gate;
  std::binary_semaphore freed(0);
  std::vector<std::jthread> visitors;
  const std::scoped_lock closed(gate);
  for (int i = 0; i < 2 * kArenas; ++i) {
    visitors.emplace_back([&] {
      void* volatile block = std::malloc(kLargeBlockBytes);
      std::free(block);
      freed.release();
      const std::scoped_lock opened(gate);
    });
    freed.acquire();
  }
}

}  // namespace

void KeepFreedMemory() {
  if (secure_getenv("MALLOC_ARENA_MAX") == nullptr) Set(M_ARENA_MAX, kArenas);
  Set(M_MMAP_THRESHOLD, 4 << 20);
  Set(M_TRIM_THRESHOLD, kKeptBytes);
}

void ReleaseFreedMemory() {
  // malloc_trim leaves the free end of every arena but the main one. Only `free` shortens those.
  Set(M_TRIM_THRESHOLD, kLargeBlockBytes);
  try {
    FreeALargeBlockInEachArena();
  } catch (const std::system_error& error) {
    LOG_FIRST_N(WARNING, 1) << "cannot start threads to give all idle memory back: "
                            << error.what();
  }
  Set(M_TRIM_THRESHOLD, kKeptBytes);
  malloc_trim(0);
}

}  // namespace graphsink::cli
