#include "delta/batch_builder.h"

#include <utility>

namespace graphsink {
namespace {

// Another thread wrote the text, some time ago.
constexpr size_t kLookAhead = 12;

void PrefetchText(const Delta& delta) {
  for (const char* text : {delta.id.data(), delta.shape.data(), delta.properties.data(),
                           delta.properties.data() + delta.properties.size()}) {
    __builtin_prefetch(text);
  }
}

}  // namespace

const Batch& BatchBuilder::Build(std::span<const std::span<const Slice>> parts,
                                 std::vector<Range> ranges) {
  size_t deltas = 0;
  for (const auto slices : parts) {
    for (const Slice& slice : slices) deltas += slice.deltas().size();
  }
  index_.clear();
  index_.reserve(deltas);
  slots_.clear();
  group_index_.clear();
  last_of_kind_ = {};
  contenders_.clear();
  batch_.messages.clear();
  counts_.assign(parts.size(), {});

  for (uint32_t part = 0; part < parts.size(); ++part) {
    for (const Slice& slice : parts[part]) {
      const std::span<const Delta> run = slice.deltas();
      for (size_t i = 0; i < run.size(); ++i) {
        if (i + kLookAhead < run.size()) PrefetchText(run[i + kLookAhead]);
        Add(run[i], part);
      }
      for (size_t record = slice.begin; record < slice.end; ++record) {
        if (slice.chunk->DeltasBefore(record) == slice.chunk->DeltasBefore(record + 1)) {
          counts_[part].Add(slice.chunk->records[record].fate);
        }
      }
    }
  }
  FillGroups();
  batch_.ranges = std::move(ranges);
  return batch_;
}

void BatchBuilder::Add(const Delta& delta, uint32_t part) {
  if (delta.element == ElementKind::kMessage) [[unlikely]] {
    batch_.messages.push_back(&delta);
    ++counts_[part].applied;
    return;
  }
  const auto fresh = static_cast<uint32_t>(slots_.size());
  const uint32_t slot = *index_.lazy_emplace(delta, [&](const auto& construct) {
    slots_.push_back({.delta = &delta, .group = GroupOf(delta)});
    construct(fresh);
  });
  if (slot != fresh) {
    if (delta.version <= slots_[slot].delta->version) {
      ++counts_[part].stale;
      return;
    }
    slots_[slot] = {.delta = &delta, .group = GroupOf(delta)};
  }
  contenders_.push_back({.slot = slot, .part = part});
  ++counts_[part].applied;
}

uint32_t BatchBuilder::GroupOf(const Delta& delta) {
  Slot& last = last_of_kind_[delta.is_node() ? 0 : 1];
  if (last.delta == nullptr || last.delta->deleted != delta.deleted ||
      last.delta->shape != delta.shape) {
    const auto fresh = static_cast<uint32_t>(group_index_.size());
    const auto entry = group_index_.try_emplace({delta.element, delta.deleted, delta.shape}, fresh);
    last = {.delta = &delta, .group = entry.first->second};
  }
  return last.group;
}

void BatchBuilder::FillGroups() {
  std::vector<std::vector<uint32_t>> members(group_index_.size());
  for (uint32_t slot = 0; slot < slots_.size(); ++slot) members[slots_[slot].group].push_back(slot);

  batch_.groups.clear();
  slot_of_row_.clear();
  for (const ElementKind element : {ElementKind::kNode, ElementKind::kEdge}) {
    for (const std::vector<uint32_t>& slots : members) {
      if (slots.empty() || slots_[slots.front()].delta->element != element) continue;
      Batch::Group& group = batch_.groups.emplace_back();
      group.reserve(slots.size());
      for (const uint32_t slot : slots) group.push_back(slots_[slot].delta);
      slot_of_row_.insert(slot_of_row_.end(), slots.begin(), slots.end());
    }
  }
}

std::vector<Counts> BatchBuilder::Tally(const RowIndexes& stale_rows) const {
  std::vector<Counts> counts = counts_;
  if (stale_rows.empty()) return counts;
  std::vector<bool> stale(slots_.size());
  for (const uint32_t row : stale_rows) {
    if (row < slot_of_row_.size()) stale[slot_of_row_[row]] = true;
  }
  for (const auto [slot, part] : contenders_) {
    if (!stale[slot]) continue;
    --counts[part].applied;
    ++counts[part].stale;
  }
  return counts;
}

absl::flat_hash_set<const Delta*> BatchBuilder::Applied(const RowIndexes& stale_rows) const {
  absl::flat_hash_set<const Delta*> applied(slots_.size());
  for (const Slot& slot : slots_) applied.insert(slot.delta);
  for (const uint32_t row : stale_rows) {
    if (row < slot_of_row_.size()) applied.erase(slots_[slot_of_row_[row]].delta);
  }
  return applied;
}

}  // namespace graphsink
