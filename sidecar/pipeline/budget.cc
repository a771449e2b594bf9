#include "pipeline/budget.h"

namespace graphsink {

std::shared_ptr<const Chunk> Budget::Admit(std::unique_ptr<Chunk> chunk, Instant deadline) {
  const size_t bytes = chunk->MemoryBytes();
  {
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return open_ || used_bytes_ < limit_bytes_; };
    if (deadline == kNever) room_.wait(lock, has_room);
    if (!room_.wait_until(lock, deadline, has_room)) return nullptr;
    used_bytes_ += bytes;
  }
  return {chunk.release(), [this, bytes](const Chunk* done) {
            std::default_delete<const Chunk>()(done);
            Release(bytes);
          }};
}

void Budget::Release(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  used_bytes_ -= bytes;
  if (used_bytes_ < limit_bytes_) room_.notify_all();
}

void Budget::SetLimit(size_t limit_bytes) {
  const std::scoped_lock lock(mutex_);
  limit_bytes_ = limit_bytes;
  room_.notify_all();
}

void Budget::Open() {
  const std::scoped_lock lock(mutex_);
  open_ = true;
  room_.notify_all();
}

}  // namespace graphsink
