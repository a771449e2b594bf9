#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "delta/graph_reader.h"

namespace graphsink::verify {

// An element in which a store and its topics differ.
struct Difference {
  enum class Kind : uint8_t { kMissing, kExtra, kDiffering };

  Kind kind = Kind::kMissing;
  // Finds the element in the store.
  GetQuery query;
  // What the topics say, unless it is extra or is a placeholder there.
  std::optional<Delta> expected;
  // What a store would take, and be right after.
  std::optional<Delta> repair;
};

// Compares a store with its topics while deltas flow. The store is scanned first, and the topics
// are read after that, so they have all that the scan can have seen. The store must have the deltas
// that were due, and may have any later ones.
class Comparison {
 public:
  void AddStored(const Delta& element);
  void AddPublished(const Delta& delta, bool due);

  // They point into this comparison.
  [[nodiscard]] std::vector<Difference> Differences() const;
  [[nodiscard]] int64_t stored() const { return stored_; }
  // Of the one element that a Difference's query finds. Below a placeholder's if it is absent.
  [[nodiscard]] int64_t StoredVersion(const GetQuery& query) const;
  // Elements for which the topics had a newer delta than was due, which the scan did not see.
  [[nodiscard]] int64_t InFlight() const;

 private:
  static constexpr int64_t kAbsent = kPlaceholderVersion - 1;

  struct OwnedDelta {
    std::string text;
    Delta delta;
  };

  struct Entry {
    int64_t stored_version = kAbsent;
    uint64_t stored_hash = 0;
    int64_t due_version = kAbsent;
    int64_t highest_version = kAbsent;
    // Whether a delta says just what the store has.
    bool matched = false;
    // The highest delta, while the store lacks it. For a placeholder, an edge that makes it.
    std::unique_ptr<OwnedDelta> wanted;
  };

  // With the hash at hand, the table grows without reading any text, which is a cache miss each.
  struct Identity {
    explicit Identity(std::string_view its_text) : hash(absl::HashOf(its_text)), text(its_text) {}
    bool operator==(const Identity&) const = default;

    uint64_t hash;
    std::string_view text;
  };
  struct StoredHash {
    size_t operator()(const Identity& identity) const { return identity.hash; }
  };

  Entry& EntryOf(const Delta& element);
  static std::unique_ptr<OwnedDelta> Copy(const Delta& delta);
  void Add(const Delta& element, const Delta& cause, bool due);

  absl::flat_hash_map<Identity, Entry, StoredHash> entries_;
  // What the keys point into.
  TextArena identities_;
  std::string scratch_;
  int64_t stored_ = 0;
};

}  // namespace graphsink::verify
