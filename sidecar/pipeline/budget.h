#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>

#include "core/backoff.h"
#include "delta/chunk.h"

namespace graphsink {

// Bounds the memory of the chunks that are alive. It must outlive them.
class Budget {
 public:
  explicit Budget(size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // Waits until less than the limit is in use, so a chunk of any size gets its turn. The chunk
  // counts until its last owner lets go. Null if the deadline passes first.
  std::shared_ptr<const Chunk> Admit(std::unique_ptr<Chunk> chunk, Instant deadline = kNever);

  void SetLimit(size_t limit_bytes);

  // From now on nobody waits.
  void Open();

 private:
  void Release(size_t bytes);

  std::mutex mutex_;
  std::condition_variable room_;
  // Guarded by mutex_.
  size_t limit_bytes_;
  size_t used_bytes_ = 0;
  bool open_ = false;
};

}  // namespace graphsink
