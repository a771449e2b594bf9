#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "delta/record.h"
#include "mapping/json_tree.h"
#include "mapping/rule.h"

namespace graphsink::mapping {

// Gives the fields of one record. Where a method takes an `item`, that is the current item of an
// element's `each`, or null. One thread reuses one.
class Event {
 public:
  // `topic` is the record's, or the one that it is taken to be of.
  void Begin(const Record& record, std::string_view topic);

  // Says what `$value` is: nothing, the record's value, or a row. What it lacks is read from
  // `rest`.
  void SetValue(const JsonValue* value, const JsonValue* rest = nullptr);

  // For Debezium, whose key is read beforehand and whose rows have every column.
  void SetChange(const Table& table, const JsonValue* key, const JsonValue* source);

  [[nodiscard]] const Record& record() const { return *record_; }

  // Null if it is absent. The result is valid until the next call, and its text until Begin.
  const JsonValue* Find(const Field& field, const JsonValue* item);

  // A field that names something. Nothing if it is absent, null or empty.
  std::optional<std::string_view> Name(const Field& field, const JsonValue* item);

  // Refuses an absent or null field. `purpose` is like "the version".
  const JsonValue& Need(const Field& field, const JsonValue* item, std::string_view purpose);

  [[noreturn]] void RefuseLacking(const Field& field, const JsonValue* item,
                                  std::string_view purpose);

  // Whether a result of Find is `$timestamp`, which is in milliseconds.
  [[nodiscard]] bool IsRecordTime(const JsonValue& value) const {
    return value.text.data() == timestamp_digits_.data();
  }

  // The first of `conditions` that does not hold, or null.
  const Condition* FirstUnmet(const std::vector<Condition>& conditions, const JsonValue* item);

  // Counts work that a mapping repeats for each item, and refuses an event that takes too much.
  void Spend(size_t steps);

 private:
  const JsonValue* Resolve(const Path& path, const JsonValue* item);
  const JsonValue* ResolveInValue(const Path& path);
  const JsonValue* Bytes(std::string_view bytes, std::string_view what);
  const JsonValue* Key();

  const Record* record_ = nullptr;
  std::string_view topic_;
  const JsonValue* value_ = nullptr;
  const JsonValue* rest_ = nullptr;
  const Table* table_ = nullptr;
  const JsonValue* source_ = nullptr;
  std::optional<const JsonValue*> key_;
  JsonTree key_tree_;
  JsonValue made_;
  std::array<char, 20> timestamp_digits_{};
  // What items have read outside themselves, so that each does not search the event again.
  absl::flat_hash_map<const Path*, std::pair<const JsonValue*, JsonValue>> outside_;
  size_t steps_ = 0;
};

// Says what is wrong with a value that has a flaw, and how to put it right.
[[noreturn]] void RefuseFlaw(const JsonValue& value);

}  // namespace graphsink::mapping
