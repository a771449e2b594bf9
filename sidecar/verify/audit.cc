#include "verify/audit.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "delta/delta_json.h"
#include "delta/printable.h"
#include "delta/typed_properties.h"

namespace graphsink::verify {
namespace {

constexpr std::string_view kEdgeIdReused = "edge-id-reused";

struct Mistake {
  std::string_view kind;
  int64_t offset = 0;
  std::string detail;
};

// What a store has under a key, after the partition's records so far.
struct KeyState {
  int64_t version = kPlaceholderVersion;
  uint64_t state_hash = 0;
  uint64_t identity_hash = 0;
  bool live = false;
  // Whether compaction would keep a record that says the same.
  bool last_agrees = true;
  // The first of each kind.
  std::vector<Mistake> mistakes;

  [[nodiscard]] bool Stands(const Mistake& mistake) const {
    return !last_agrees || mistake.kind == kEdgeIdReused;
  }
};

class Auditor {
 public:
  void Read(const Record& record, const absl::Status& error, std::span<const Delta> deltas) {
    ++records_;
    // Compaction works within a partition.
    KeyState& key = keys_[{std::string(record.topic), record.partition}][record.key.value_or("")];
    const auto note = [&](std::string_view kind, std::string detail) {
      key.last_agrees = false;
      if (std::ranges::contains(key.mistakes, kind, &Mistake::kind)) return;
      key.mistakes.push_back({kind, record.position.offset, std::move(detail)});
    };
    if (!error.ok()) {
      note(key.live ? "invalid-over-live" : "invalid", Printable(error.message()));
    } else if (deltas.empty() && key.live) {
      note("no-value-over-live", "compaction will remove the element; publish a tombstone instead");
    } else if (!deltas.empty()) {
      Compare(deltas.front(), key, note);
      NoteNodes(deltas.front());
    }
  }

  Report Tell(int64_t limit, std::ostream& out) const {
    int64_t listed = 0;
    std::map<bool, int64_t> mistakes;
    for (const bool stands : {true, false}) {
      for (const auto& [partition, key, mistake] : Mistakes(stands)) {
        ++mistakes[stands];
        if (listed++ >= limit) continue;
        out << R"({"problem":")" << mistake->kind << R"(","stands":)" << (stands ? "true" : "false")
            << R"(,"topic":)" << JsonString(partition->source) << R"(,"partition":)"
            << partition->number << R"(,"offset":)" << mistake->offset << R"(,"key":)"
            << JsonString(Printable(key)) << R"(,"detail":)" << JsonString(mistake->detail)
            << "}\n";
      }
    }
    int64_t placeholders = 0;
    for (const auto& [id, filled] : nodes_) {
      if (filled) continue;
      ++placeholders;
      if (listed++ < limit) out << R"({"problem":"placeholder","id":)" << JsonString(id) << "}\n";
    }
    return {.passed = mistakes[true] == 0,
            .summary = absl::StrCat(
                records_, " records: ", mistakes[true], " mistakes that stand, ", mistakes[false],
                " that a later delta mended, ", placeholders, " placeholders never filled",
                listed > limit ? "; raise --limit to list them all" : "")};
  }

 private:
  using Located = std::tuple<const PartitionId*, std::string_view, const Mistake*>;

  static void Compare(const Delta& delta, KeyState& key, const auto& note) {
    const uint64_t state_hash = StateHash(delta);
    if (key.version >= 0 && key.identity_hash != delta.identity_hash) {
      note(kEdgeIdReused, "an earlier edge with this id has another type or endpoints");
    } else if (delta.version < key.version) {
      return note("lower-version",
                  absl::StrCat("version ", delta.version, " follows ", key.version));
    } else if (delta.version == key.version && state_hash != key.state_hash) {
      return note("same-version",
                  absl::StrCat("version ", delta.version, " has other content than before"));
    }
    key.version = delta.version;
    key.state_hash = state_hash;
    key.identity_hash = delta.identity_hash;
    key.live = !delta.deleted;
    key.last_agrees = true;
  }

  void NoteNodes(const Delta& delta) {
    if (delta.is_node()) {
      nodes_[delta.id] = true;
    } else {
      nodes_.try_emplace(delta.from, false);
      nodes_.try_emplace(delta.to, false);
    }
  }

  // In the order of the log.
  [[nodiscard]] std::vector<Located> Mistakes(bool that_stand) const {
    std::vector<Located> found;
    for (const auto& [partition, keys] : keys_) {
      const auto first = std::ssize(found);
      for (const auto& [key, state] : keys) {
        for (const Mistake& mistake : state.mistakes) {
          if (state.Stands(mistake) == that_stand) found.emplace_back(&partition, key, &mistake);
        }
      }
      std::ranges::sort(found | std::views::drop(first), {},
                        [](const Located& its) { return std::get<2>(its)->offset; });
    }
    return found;
  }

  int64_t records_ = 0;
  std::map<PartitionId, absl::flat_hash_map<std::string, KeyState>> keys_;
  // Whether each node that is named has a delta of its own.
  absl::flat_hash_map<std::string, bool> nodes_;
};

}  // namespace

absl::StatusOr<Report> Audit(Topics& topics, int64_t limit, std::ostream& out) {
  Auditor auditor;
  absl::Status read = topics.Read([&](const auto&... record) { auditor.Read(record...); });
  if (!read.ok()) return read;
  return auditor.Tell(limit, out);
}

}  // namespace graphsink::verify
