#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory_resource>
#include <new>

namespace graphsink {

// Puts large blocks on huge pages. A big graph is reached at random, so it spends much of its time
// on page faults and address translation otherwise.
class HugePages final : public std::pmr::memory_resource {
 private:
  static constexpr size_t kHugePageBytes = size_t{2} << 20;

  void* do_allocate(size_t bytes, size_t alignment) override {
    if (bytes < kHugePageBytes) return std::pmr::new_delete_resource()->allocate(bytes, alignment);
    void* block = mmap(nullptr, Rounded(bytes), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block == MAP_FAILED) throw std::bad_alloc();
    // Only advice: without huge pages the block works all the same.
    madvise(block, bytes, MADV_HUGEPAGE);
    return block;
  }

  void do_deallocate(void* block, size_t bytes, size_t alignment) override {
    if (bytes < kHugePageBytes) {
      std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
    } else {
      munmap(block, Rounded(bytes));
    }
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  // The kernel aligns a mapping to a huge page only if its size is a multiple of one.
  static size_t Rounded(size_t bytes) {
    return (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
  }
};

}  // namespace graphsink
