#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace graphsink {

// Owns the text that deltas point into. Views stay valid when the arena is moved.
class TextArena {
 public:
  // How far past the end of a copy the JSON parser may read.
  static constexpr size_t kPadding = 64;

  // Makes room for copies of `bytes` in all, in one allocation.
  void Reserve(size_t bytes) {
    if (bytes <= free_ && !blocks_.empty()) return;
    blocks_.push_back(std::make_unique_for_overwrite<Block>(bytes + kPadding));
    next_ = blocks_.back().get();
    free_ = bytes;
    allocated_ += bytes + kPadding;
  }

  std::string_view Copy(std::string_view text) {
    constexpr size_t kSmallestBlock = 4096;
    if (text.size() > free_ || blocks_.empty()) Reserve(std::max(text.size(), kSmallestBlock));
    const std::string_view copy(next_, text.size());
    next_ = std::ranges::copy(text, next_).out;
    free_ -= text.size();
    return copy;
  }

  [[nodiscard]] size_t allocated_bytes() const { return allocated_; }

 private:
  using Block = char[];  // NOLINT(modernize-avoid-c-arrays): a vector would zero it first.

  std::vector<std::unique_ptr<Block>> blocks_;
  char* next_ = nullptr;
  size_t free_ = 0;
  size_t allocated_ = 0;
};

}  // namespace graphsink
