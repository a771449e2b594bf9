#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "delta/record.h"
#include "mapping/columns.h"
#include "mapping/json_tree.h"
#include "mapping/rule.h"

namespace graphsink::mapping {

// One of Debezium's change events. One thread reuses one.
class Change {
 public:
  // Whether a record's value is one, with or without the schema envelope.
  static bool Is(const JsonValue& value);

  // Whether it is the envelope's way to write a record with no value.
  static bool IsEmptyEnvelope(const JsonValue& value);

  // Refuses a value that is not a change to a row.
  void Begin(JsonValue& value);

  [[nodiscard]] bool IsOf(const Table& table) const;
  [[nodiscard]] std::string TableName() const;

  // Decodes the rows in place, so it is called once for each parse. Refuses a change that lacks as
  // much of the old row as `table` needs.
  void Decode(const Record& record, const Table& table, JsonTree& tree);

  // The version that its place in the database's log gives it. A stored format.
  [[nodiscard]] int64_t Version(const Table& table) const;

  // Any but the source may be null.
  [[nodiscard]] const JsonValue* source() const { return source_; }
  [[nodiscard]] const JsonValue* key() const { return key_; }
  [[nodiscard]] const JsonValue* before() const { return before_; }
  [[nodiscard]] const JsonValue* after() const { return after_; }

 private:
  void DecodeKey(const Record& record, const Table& table);
  void CheckOldRow(const Record& record, const Table& table) const;
  [[nodiscard]] bool MayBeKey(std::string_view column, const Record& record) const;
  [[nodiscard]] bool IsKey(std::string_view column, const Table& table) const;
  [[nodiscard]] int64_t Position(std::string_view field, int bits) const;

  std::string_view operation_;
  bool is_snapshot_ = false;
  const JsonValue* schema_ = nullptr;
  const JsonValue* source_ = nullptr;
  JsonValue* key_ = nullptr;
  JsonValue* before_ = nullptr;
  JsonValue* after_ = nullptr;
  JsonTree key_tree_;
  Columns columns_;
};

}  // namespace graphsink::mapping
