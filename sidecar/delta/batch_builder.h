#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "delta/batch.h"
#include "delta/chunk.h"

namespace graphsink {

// Merges slices into a batch, and shares the store's answer out among them. One thread reuses one.
class BatchBuilder {
 public:
  // Each part is one partition's slices, in order. Of an element's deltas, the first with the
  // highest version is kept. The result is valid while the slices are, until the next Build.
  const Batch& Build(std::span<const std::span<const Slice>> parts, std::vector<Range> ranges);

  // The counts of each part of the last batch. Indexes that it has no row for are ignored.
  [[nodiscard]] std::vector<Counts> Tally(const RowIndexes& stale_rows) const;

  // The rows of the last batch that were not stale.
  [[nodiscard]] absl::flat_hash_set<const Delta*> Applied(const RowIndexes& stale_rows) const;

  [[nodiscard]] size_t rows() const { return slots_.size(); }

 private:
  // An element in the batch.
  struct Slot {
    const Delta* delta;
    uint32_t group;
  };

  // Indexes into slots_, found by element.
  struct SlotHash {
    using is_transparent = void;
    size_t operator()(const Delta& delta) const { return delta.identity_hash; }
    size_t operator()(uint32_t slot) const { return (*slots)[slot].delta->identity_hash; }
    const std::vector<Slot>* slots;
  };
  struct SlotEqual {
    using is_transparent = void;
    bool operator()(uint32_t a, uint32_t b) const { return a == b; }
    bool operator()(uint32_t slot, const Delta& delta) const {
      return SameElement(*(*slots)[slot].delta, delta);
    }
    const std::vector<Slot>* slots;
  };

  // A delta that was the newest for its element when it came. It counts as its slot's row does.
  struct Contender {
    uint32_t slot;
    uint32_t part;
  };

  void Add(const Delta& delta, uint32_t part);
  uint32_t GroupOf(const Delta& delta);
  void FillGroups();

  std::vector<Slot> slots_;
  absl::flat_hash_set<uint32_t, SlotHash, SlotEqual> index_{0, SlotHash{&slots_},
                                                            SlotEqual{&slots_}};
  absl::flat_hash_map<std::tuple<ElementKind, bool, std::string_view>, uint32_t> group_index_;
  // A node and an edge whose groups were looked up last, since the next often has the same.
  std::array<Slot, 2> last_of_kind_{};
  std::vector<Contender> contenders_;
  std::vector<uint32_t> slot_of_row_;
  // As if no row were stale.
  std::vector<Counts> counts_;
  Batch batch_;
};

}  // namespace graphsink
