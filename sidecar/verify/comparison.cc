#include "verify/comparison.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "delta/typed_properties.h"

namespace graphsink::verify {
namespace {

// An identity's parts are UTF-8, which never has this byte.
constexpr char kSeparator = '\xFF';

// It points into the element or into `scratch`.
std::string_view IdentityOf(const Delta& element, std::string& scratch) {
  if (element.is_node()) return element.id;
  const std::string_view between(&kSeparator, 1);
  scratch.clear();
  absl::StrAppend(&scratch, element.id, between, element.shape, between, element.from, between,
                  element.to);
  return scratch;
}

GetQuery QueryFor(std::string_view identity) {
  const std::vector<std::string> parts = absl::StrSplit(identity, kSeparator);
  if (parts.size() == 1) return {.node_ids = parts, .include_deleted = true};
  return {.edges = {{.id = parts[0], .type = parts[1], .from = parts[2], .to = parts[3]}},
          .include_deleted = true};
}

}  // namespace

std::unique_ptr<Comparison::OwnedDelta> Comparison::Copy(const Delta& delta) {
  auto copy = std::make_unique<OwnedDelta>(OwnedDelta{
      .text = absl::StrCat(delta.id, delta.shape, delta.from, delta.to, delta.properties),
      .delta = delta});
  Delta& own = copy->delta;
  std::string_view rest = copy->text;
  for (std::string_view* part : {&own.id, &own.shape, &own.from, &own.to, &own.properties}) {
    *part = rest.substr(0, part->size());
    rest.remove_prefix(part->size());
  }
  return copy;
}

Comparison::Entry& Comparison::EntryOf(const Delta& element) {
  const Identity sought(IdentityOf(element, scratch_));
  const auto add = [&](const auto& construct) {
    Identity kept = sought;
    kept.text = identities_.Copy(sought.text);
    construct(kept, Entry());
  };
  return entries_.lazy_emplace(sought, add)->second;
}

void Comparison::AddStored(const Delta& element) {
  ++stored_;
  Entry& entry = EntryOf(element);
  // No delta matches an element that is there twice.
  entry.stored_hash = entry.stored_version == kAbsent ? StateHash(element) : 0;
  entry.stored_version = std::max(element.version, kPlaceholderVersion);
}

void Comparison::AddPublished(const Delta& delta, bool due) {
  Add(delta, delta, due);
  if (delta.is_node()) return;
  for (const std::string_view end : {delta.from, delta.to}) {
    Add({.id = end, .version = kPlaceholderVersion}, delta, due);
  }
}

void Comparison::Add(const Delta& element, const Delta& cause, bool due) {
  Entry& entry = EntryOf(element);
  if (due) entry.due_version = std::max(entry.due_version, element.version);
  if (element.version == entry.stored_version && !entry.matched) {
    entry.matched = StateHash(element) == entry.stored_hash;
  }
  if (element.version <= entry.highest_version) return;
  entry.highest_version = element.version;
  const bool has_it = entry.matched && element.version == entry.stored_version;
  entry.wanted = has_it ? nullptr : Copy(cause);
}

std::vector<Difference> Comparison::Differences() const {
  std::vector<std::pair<std::string_view, const Entry*>> wrong;
  for (const auto& [identity, entry] : entries_) {
    // Compaction may have taken the delta that an element in flight was at.
    const bool right = entry.stored_version >= entry.due_version &&
                       (entry.matched || entry.stored_version < entry.highest_version);
    if (!right) wrong.emplace_back(identity.text, &entry);
  }
  std::ranges::sort(wrong);

  std::vector<Difference> differences;
  for (const auto& [identity, entry] : wrong) {
    Difference& difference = differences.emplace_back(
        Difference{.kind = Difference::Kind::kDiffering, .query = QueryFor(identity)});
    if (entry->highest_version == kAbsent) {
      difference.kind = Difference::Kind::kExtra;
      continue;
    }
    const bool behind = entry->stored_version < entry->highest_version;
    if (behind && entry->stored_version < 0) difference.kind = Difference::Kind::kMissing;
    if (entry->highest_version >= 0) difference.expected = entry->wanted->delta;
    if (behind) difference.repair = entry->wanted->delta;
  }
  return differences;
}

int64_t Comparison::StoredVersion(const GetQuery& query) const {
  Delta element;
  for (const std::string& id : query.node_ids) element.id = id;
  for (const GetQuery::EdgeKey& edge : query.edges) {
    element = {.id = edge.id,
               .shape = edge.type,
               .from = edge.from,
               .to = edge.to,
               .element = ElementKind::kEdge};
  }
  std::string scratch;
  const auto found = entries_.find(Identity(IdentityOf(element, scratch)));
  return found == entries_.end() ? kAbsent : found->second.stored_version;
}

int64_t Comparison::InFlight() const {
  return std::ranges::count_if(entries_ | std::views::values, [](const Entry& entry) {
    return entry.due_version <= entry.stored_version &&
           entry.stored_version < entry.highest_version;
  });
}

}  // namespace graphsink::verify
