#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mapping/field.h"
#include "mapping/ids.h"

// What a mapping says, once it is read. The numbers of the enums are part of fingerprints.
namespace graphsink::mapping {

using Names = std::set<std::string, std::less<>>;

struct Condition {
  Field field;
  Names values;
  // Whether an absent or null field is among the values.
  bool or_null = false;
  bool negated = false;
};

struct Properties {
  struct Chosen {
    std::string name;
    // The name as it starts a member of a JSON object: quoted, with its colon.
    std::string prefix;
    Field field;
  };

  std::vector<Chosen> chosen;
  // An object whose every field is a property, but for `except`.
  std::optional<Field> all_of;
  Names except;
};

// What nodes and edges have in common.
struct Element {
  // Whether a delete or a change retires it.
  [[nodiscard]] bool is_retired() const { return !if_missing && !keep; }

  int line = 0;
  std::optional<Field> each;
  std::vector<Condition> when;
  // A node's fixed labels as its shape, or an edge's fixed type.
  std::string shape;
  std::vector<Field> shape_fields;
  Properties properties;
  bool if_missing = false;
  bool optional = false;
  bool keep = false;
};

struct Node : Element {
  std::string name;
  IdTemplate id;
  // What the edges of the same event know an item by.
  std::optional<Field> ref;
  // Whether it is retired, or is an end of an edge that is.
  bool needed_to_retire = false;
};

// Either `id`, or one of the rule's nodes.
struct Endpoint {
  std::optional<IdTemplate> id;
  size_t node = 0;
  // The field that holds the node's `ref`.
  std::optional<Field> ref;
};

struct Edge : Element {
  Endpoint from;
  Endpoint to;
  std::optional<IdTemplate> key;
};

struct TimeFormat {
  // How many decimal digits of a second an epoch's unit is: 0, 3, 6 or 9.
  std::optional<int> unit_digits;
  // Seconds east of UTC, for a time that has no zone.
  std::optional<int> zone;
};

struct Version {
  enum class Kind : uint8_t {
    kNone = 0,
    kField = 1,
    kTimestamp = 2,
    kOffset = 3,
    kConstant = 4,
    kLogPosition = 5,
  };

  Kind kind = Kind::kNone;
  std::optional<Field> field;
  TimeFormat time;
  int64_t constant = 0;
};

struct ColumnType {
  enum class Kind : uint8_t {
    kText = 0,
    kNumber = 1,
    kDecimal = 2,
    kDate = 3,
    kTime = 4,
    kTimestamp = 5,
    kInterval = 6,
  };

  [[nodiscard]] bool is_encoded() const { return kind > Kind::kNumber; }

  Kind kind = Kind::kText;
  // After the point: a decimal's scale, or the unit of a time.
  int digits = 0;
};

// The table whose Debezium events a rule reads.
struct Table {
  // `orders`, or `public.orders`.
  std::string name;
  std::map<std::string, ColumnType, std::less<>> columns;
  // Columns that were added or dropped at some time.
  Names may_lack;
  bool replica_identity_full = false;
  bool snapshot_at_position = false;
  // The columns that decide which elements a row has.
  Names identity_columns;
  // Taken as the primary key where a record has no key.
  Names assumed_key;
};

struct Rule {
  [[nodiscard]] const IdTemplate& IdOf(const Endpoint& end) const {
    return end.id ? *end.id : nodes[end.node].id;
  }

  int line = 0;
  Names topics;
  std::optional<Table> table;
  std::vector<Condition> when;
  std::vector<Field> required;
  Version version;
  std::vector<Condition> delete_when;
  bool no_value_deletes = false;
  std::optional<Field> previous;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

using FieldVisitor = std::function<void(const Field&)>;

// Visits the fields that decide which elements a delete or a change retires.
void ForEachIdentityField(const Rule& rule, const FieldVisitor& visit);

void ForEachField(const Rule& rule, const FieldVisitor& visit);

}  // namespace graphsink::mapping
