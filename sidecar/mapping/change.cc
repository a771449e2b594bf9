#include "mapping/change.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "delta/printable.h"

namespace graphsink::mapping {
namespace {

template <typename Value>
Value* ObjectIn(Value& parent, std::string_view name) {
  Value* found = parent.Find(name);
  return found != nullptr && found->kind == JsonValue::Kind::kObject ? found : nullptr;
}

template <typename Value>
Value& Payload(Value& value) {
  Value* payload = value.Find("payload");
  return *(payload != nullptr && value.Find("schema") != nullptr ? payload : &value);
}

const JsonValue* RowSchema(const JsonValue* envelope) {
  const JsonValue* fields = envelope == nullptr ? nullptr : envelope->Find("fields");
  if (fields == nullptr) return nullptr;
  for (const JsonValue& field : *fields) {
    if (field.TextOf("field") == "after") return &field;
  }
  // Some writers give the row's schema alone.
  return envelope;
}

}  // namespace

bool Change::Is(const JsonValue& value) {
  const JsonValue& payload = Payload(value);
  return !payload.TextOf("op").empty() && ObjectIn(payload, "source") != nullptr;
}

bool Change::IsEmptyEnvelope(const JsonValue& value) { return Payload(value).is_null(); }

void Change::Begin(JsonValue& value) {
  if (!Is(value)) {
    Refuse(
        "the value is not a Debezium change event, which has 'op' and 'source'; if the "
        "connector has a transform such as ExtractNewRecordState, remove it");
  }
  JsonValue& payload = Payload(value);
  schema_ = RowSchema(value.Find("schema"));
  operation_ = payload.TextOf("op");
  source_ = ObjectIn(payload, "source");
  before_ = ObjectIn(payload, "before");
  after_ = operation_ == "d" ? nullptr : ObjectIn(payload, "after");
  // Early releases gave a snapshot's rows as creates.
  const std::string_view snapshot = source_->TextOf("snapshot");
  is_snapshot_ =
      operation_ == "r" || (operation_ == "c" && (snapshot == "true" || snapshot == "last"));
}

std::string Change::TableName() const {
  const std::string_view schema = source_->TextOf("schema");
  return Printable(
      absl::StrCat(schema.empty() ? source_->TextOf("db") : schema, ".", source_->TextOf("table")));
}

bool Change::IsOf(const Table& table) const {
  std::string_view name = table.name;
  if (!absl::ConsumeSuffix(&name, source_->TextOf("table"))) return false;
  if (name.empty()) return true;
  const std::string_view schema = source_->TextOf("schema");
  return absl::ConsumeSuffix(&name, ".") &&
         name == (schema.empty() ? source_->TextOf("db") : schema);
}

void Change::Decode(const Record& record, const Table& table, JsonTree& tree) {
  if (operation_ == "t") {
    Refuse("table ", TableName(),
           " had a TRUNCATE, which does not say which rows are gone; rebuild the graph from a new "
           "snapshot in new topics, and empty tables with DELETE");
  }
  if (operation_ != "c" && operation_ != "r" && operation_ != "u" && operation_ != "d") {
    Refuse("unknown Debezium operation ", Quoted(operation_));
  }
  if (operation_ != "d" && after_ == nullptr) Refuse("field 'after' is missing or null");
  DecodeKey(record, table);
  columns_.SetSchema(schema_);
  CheckOldRow(record, table);
  if (before_ != nullptr) columns_.Decode(*before_, table, tree);
  if (after_ == nullptr) return;
  columns_.Decode(*after_, table, tree);
  if (before_ == nullptr) return;
  // The rows have the same columns in the same order.
  auto old = before_->begin();
  for (auto column = after_->begin(); column != after_->end() && old != before_->end();
       ++column, ++old) {
    if ((*column).flaw != JsonValue::Flaw::kUnavailable || (*old).name != (*column).name) continue;
    if ((*old).is_container() || columns_.MayBeFiller(*old)) continue;
    const uint32_t span = (*column).span;
    *column = *old;
    (*column).span = span;
  }
}

void Change::DecodeKey(const Record& record, const Table& table) {
  key_ = nullptr;
  // A connector may write keys in another form, which then tell nothing.
  if (!record.key || !record.key->starts_with('{')) return;
  JsonValue& whole = key_tree_.Parse(*record.key, "the key");
  if (Payload(whole).kind != JsonValue::Kind::kObject) return;
  key_ = &Payload(whole);
  columns_.SetSchema(key_ == &whole ? schema_ : whole.Find("schema"));
  columns_.Decode(*key_, table, key_tree_);
}

bool Change::IsKey(std::string_view column, const Table& table) const {
  return key_ != nullptr ? key_->Find(column) != nullptr : table.assumed_key.contains(column);
}

// Without REPLICA IDENTITY FULL, PostgreSQL logs no old row for an update and only the key for a
// delete. Debezium fills in the other columns with null, zero or their defaults.
void Change::CheckOldRow(const Record& record, const Table& table) const {
  if (operation_ != "u" && operation_ != "d") return;
  Names not_key;
  for (const std::string& column : table.assumed_key) {
    if (!MayBeKey(column, record)) not_key.insert(column);
  }
  const auto is_key = [&](std::string_view column) {
    return IsKey(column, table) && !not_key.contains(column);
  };
  const auto needed = std::ranges::find_if_not(table.identity_columns, is_key);
  const auto refuse = [&](std::string_view what, std::string_view more) {
    Refuse(what, ", so what its ",
           needed == table.identity_columns.end() ? "key" : "column " + Quoted(*needed),
           " led to cannot be retired; run ALTER TABLE ", TableName(), " REPLICA IDENTITY FULL",
           more);
  };
  if (before_ == nullptr && operation_ == "d") refuse("the delete has no old row", "");
  if (needed == table.identity_columns.end()) return;
  if (before_ == nullptr) refuse("the update has no old row", "");
  if (source_->TextOf("connector") != "postgresql" || table.replica_identity_full) return;
  for (const JsonValue& column : *before_) {
    // With no schema to show the defaults, only a foreign key is trusted to have none.
    const bool tells = table.identity_columns.contains(column.name) ||
                       (not_key.empty() ? columns_.has_schema() : columns_.MayBeNull(column.name));
    if (tells && !columns_.MayBeFiller(column) && !is_key(column.name)) return;
  }
  // An update has an old row only if it is whole.
  if (operation_ == "u") return;
  refuse("the delete's old row may hold only its key",
         ", or if the table has had that all along, say 'replica_identity: full' in its rule");
}

// With no JSON key, the id's columns are taken for the primary key unless the event shows
// otherwise.
bool Change::MayBeKey(std::string_view column, const Record& record) const {
  if (key_ != nullptr) return true;
  if (columns_.MayBeNull(column)) return false;
  // As Kafka Connect's StringConverter writes it: Struct{a=1,b=2}.
  if (std::string_view key = record.key.value_or(""); absl::ConsumePrefix(&key, "Struct{")) {
    return absl::StrContains(absl::StrCat(",", key), absl::StrCat(",", column, "="));
  }
  const JsonValue* old = operation_ == "d" && before_ != nullptr ? before_->Find(column) : nullptr;
  return old == nullptr || !columns_.MayBeFiller(*old);
}

int64_t Change::Position(std::string_view field, int bits) const {
  std::string_view text = source_->TextOf(field);
  // An incremental snapshot's rows have no position.
  if (text.empty() && is_snapshot_) return 0;
  if (field == "file") text = text.substr(text.rfind('.') + 1);
  int64_t number = 0;
  if (!absl::SimpleAtoi(text, &number) || number < 0 || number >> bits != 0) {
    Refuse("field 'source.", field, "' is missing or is no log position, and the version needs it");
  }
  return number;
}

int64_t Change::Version(const Table& table) const {
  // At one position, a snapshot comes first, and a changed key is a delete and then a create.
  int64_t rank = operation_ == "d" ? 2 : 3;
  if (is_snapshot_) rank = 1;
  const std::string_view connector = source_->TextOf("connector");
  if (connector == "postgresql") {
    const int64_t lsn = Position("lsn", 60);
    // A transaction that was open when the snapshot began has changes with lower positions.
    if (is_snapshot_ && !table.snapshot_at_position) return lsn + 1;
    return (int64_t{1} << 62) + 4 * lsn + rank;
  }
  if (connector == "mysql" || connector == "mariadb") {
    // A row takes at least a byte, so this stays below the next event's position.
    const int64_t place = Position("pos", 35) + Position("row", 31);
    return 4 * ((Position("file", 24) << 36) + place) + rank;
  }
  Refuse("the log positions of connector ", Quoted(connector),
         " are not known; give the rule 'version: offset'");
}

}  // namespace graphsink::mapping
