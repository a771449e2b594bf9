#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "delta/checkpoint.h"
#include "delta/record.h"

namespace graphsink {

// Keeps, in a topic's own records, which mapping rules filled it. Checkpoints say so too, but a
// file's is lost at a restart and a group's offsets expire.
//
// The first record of each batch names all of its sink's sources. A batch has one record a key, so
// compaction leaves that of the last batch. Not thread-safe.
class RulesHeaders {
 public:
  // Notes the headers of records that the topic has.
  void Read(std::span<const Record> records);

  // Notes a batch's sources, and returns the headers for its first record. They are valid until the
  // next change.
  std::vector<Header> For(std::span<const Range> ranges);

  // Those that have been read. Each names a sink and a source, and no position.
  [[nodiscard]] const std::vector<Checkpoint>& sources() const { return sources_; }

 private:
  // Returns whether it is news.
  bool Note(const Checkpoint& source);

  // The headers' values, by sink and source.
  std::map<std::pair<std::string, std::string>, std::string> values_;
  std::vector<Checkpoint> sources_;
};

}  // namespace graphsink
