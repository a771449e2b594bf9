#include "stores/published_versions.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {

void PublishedVersions::Read(std::span<const Record> records) {
  TextArena text;
  for (const Record& record : records) {
    Delta delta;
    if (parser_.Parse(text.Copy(record.value), text, delta).ok() &&
        CheckKey(record.key, delta).ok()) {
      Note(delta);
    }
  }
}

void PublishedVersions::Note(const Delta& delta) {
  Entry& entry = versions_[ElementKey(delta)];
  if (delta.version > entry.version) entry = {delta.version, delta.identity_hash};
}

absl::StatusOr<RowIndexes> PublishedVersions::StaleRows(const Batch& batch) const {
  RowIndexes stale;
  absl::flat_hash_set<std::string_view> edge_ids;
  uint32_t row = 0;
  for (const Batch::Group& group : batch.groups) {
    for (const Delta* delta : group) {
      const auto found = versions_.find(ElementKey(*delta));
      const bool known = found != versions_.end();
      if (!delta->is_node() && (!edge_ids.insert(delta->id).second ||
                                (known && found->second.identity_hash != delta->identity_hash))) {
        return absl::InvalidArgumentError(absl::StrCat(
            "edge ", Quoted(delta->id),
            " has the id of one with another type or endpoints, and a compacted topic keeps one "
            "record an id; put the type and the endpoints in the id"));
      }
      if (known && found->second.version >= delta->version) stale.push_back(row);
      ++row;
    }
  }
  return stale;
}

}  // namespace graphsink
