#pragma once

#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "mapping/json_tree.h"
#include "mapping/rule.h"

namespace graphsink::mapping {

// The most digits on either side of a decimal's point, as in PostgreSQL.
inline constexpr int kMostScale = 1000;

// Undoes the encodings that Debezium gives a row's columns. One thread reuses one.
class Columns {
 public:
  // `schema` is Kafka Connect's for the row, or null.
  void SetSchema(const JsonValue* schema);

  // Puts each column's real value in its place, or marks it with a flaw.
  void Decode(JsonValue& row, const Table& table, JsonTree& tree) const;

  // Whether `column`, not yet decoded, could be what Debezium fills in for one that it was not
  // sent.
  [[nodiscard]] bool MayBeFiller(const JsonValue& column) const;

  // Whether the schema says so.
  [[nodiscard]] bool MayBeNull(std::string_view column) const { return SchemaOf(column).optional; }

  [[nodiscard]] bool has_schema() const { return !schemas_.empty(); }

 private:
  // Read once, since a row may name a column any number of times.
  struct Schema {
    std::optional<ColumnType> type;
    std::string_view default_text;
    bool optional = false;
  };

  [[nodiscard]] Schema SchemaOf(std::string_view column) const;

  absl::flat_hash_map<std::string_view, Schema> schemas_;
};

}  // namespace graphsink::mapping
