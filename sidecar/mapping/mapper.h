#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "delta/record.h"
#include "mapping/change.h"
#include "mapping/event.h"
#include "mapping/expander.h"
#include "mapping/mapping.h"

namespace graphsink::mapping {

// Applies a mapping's rules to records. One thread reuses one.
class Mapper {
 public:
  explicit Mapper(std::shared_ptr<const Mapping> mapping) : mapping_(std::move(mapping)) {}

  // Appends all of the record's deltas, or none and says why. They point into `arena`, and
  // into the mapping, which must outlive them.
  absl::Status Map(const Record& record, TextArena& arena, std::vector<Delta>& deltas);

 private:
  void ChooseRules(std::string_view topic);
  void MapRecord(const Record& record);
  void MapEvent(const JsonValue* value);
  void ApplyToEvent(const Rule& rule, const JsonValue* value);
  void MapChange(JsonValue& value);
  void ApplyToChange(const Rule& rule);
  void AddOrDelete(const Rule& rule, int64_t version);
  int64_t VersionOf(const Rule& rule);

  const std::shared_ptr<const Mapping> mapping_;
  // The last record's topic, and the rules for it.
  std::optional<std::string> topic_;
  std::vector<const Rule*> event_rules_;
  std::vector<const Rule*> table_rules_;
  // Whether only a topic could choose among the rules for events, and the record has none.
  bool lacks_topic_ = false;

  JsonTree tree_;
  Event event_;
  Change change_;
  Expander expander_{event_};
};

}  // namespace graphsink::mapping
