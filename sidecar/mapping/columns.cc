#include "mapping/columns.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "mapping/column_values.h"

namespace graphsink::mapping {
namespace {

using Flaw = JsonValue::Flaw;
using Kind = JsonValue::Kind;
using enum ColumnType::Kind;

constexpr std::string_view kMarker = "__debezium_unavailable_value";

// The marker takes the type of its column.
bool IsUnavailable(const JsonValue& value) {
  constexpr std::array<std::string_view, 6> kAsText = {
      kMarker,
      "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==",                            // bytea
      "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565",            // bytea, as hex
      "b68a35a7-17ad-35b3-af2a-ae46edb4545a",                                // uuid[]
      R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})",  // hstore
      R"(["__debezium_unavailable_value"])"};
  if (!value.is_container()) return std::ranges::contains(kAsText, value.text);
  if (value.span == 2) return IsUnavailable(*value.begin());
  if (value.span != kMarker.size() + 1) return false;
  // An array of integers holds its bytes.
  size_t matched = 0;
  for (const JsonValue& item : value) {
    if (item.text == absl::AlphaNum(int{kMarker[matched]}).Piece()) ++matched;
  }
  return matched == kMarker.size();
}

std::optional<ColumnType> TypeIn(const JsonValue& schema) {
  static const absl::flat_hash_map<std::string_view, ColumnType> kNamed = {
      {"io.debezium.time.Date", {kDate}},
      {"org.apache.kafka.connect.data.Date", {kDate}},
      {"io.debezium.time.Time", {kTime, 3}},
      {"org.apache.kafka.connect.data.Time", {kTime, 3}},
      {"io.debezium.time.MicroTime", {kTime, 6}},
      {"io.debezium.time.NanoTime", {kTime, 9}},
      {"io.debezium.time.Timestamp", {kTimestamp, 3}},
      {"org.apache.kafka.connect.data.Timestamp", {kTimestamp, 3}},
      {"io.debezium.time.MicroTimestamp", {kTimestamp, 6}},
      {"io.debezium.time.NanoTimestamp", {kTimestamp, 9}},
      {"io.debezium.time.MicroDuration", {kInterval, 6}},
      {"io.debezium.time.NanoDuration", {kInterval, 9}}};
  if (const JsonValue* items = schema.Find("items")) return TypeIn(*items);
  const std::string_view name = schema.TextOf("name");
  if (const auto named = kNamed.find(name); named != kNamed.end()) return named->second;
  if (name == "org.apache.kafka.connect.data.Decimal") {
    const JsonValue* parameters = schema.Find("parameters");
    int scale = 0;
    if (parameters == nullptr || !absl::SimpleAtoi(parameters->TextOf("scale"), &scale)) return {};
    return ColumnType{kDecimal, scale};
  }
  const std::string_view type = schema.TextOf("type");
  const bool numeric = type.starts_with("int") || type.starts_with("float") || type == "double";
  return ColumnType{numeric ? kNumber : kText};
}

bool LooksLikeBase64(std::string_view text) {
  if (text.empty() || text.size() % 4 != 0 || text.size() > kMostDecimalCharacters) return false;
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  return std::ranges::all_of(text,
                             [](char c) { return absl::ascii_isalnum(c) || c == '+' || c == '/'; });
}

Flaw DecodeDecimal(JsonValue& value, std::string_view base64, int scale, JsonTree& tree) {
  const std::optional<std::string> text = DecimalText(base64, scale);
  if (!text) return Flaw::kNotItsType;
  tree.SetNumber(value, *text);
  if (value.kind == Kind::kFloat && !FitsDouble(*text)) value.kind = Kind::kHuge;
  return Flaw::kNone;
}

Flaw DecodeValue(JsonValue& value, std::optional<ColumnType> type, JsonTree& tree) {
  if (value.kind == Kind::kArray) {
    Flaw worst = Flaw::kNone;
    for (JsonValue& item : value) {
      // A mapping may read the item alone, and its refusal names the column.
      item.name = value.name;
      item.flaw = std::max(item.flaw, DecodeValue(item, type, tree));
      worst = std::max(worst, item.flaw);
    }
    return worst;
  }
  // A numeric with no declared scale brings its own.
  if (int scale = 0; value.span == 3 && absl::SimpleAtoi(value.TextOf("scale"), &scale) &&
                     LooksLikeBase64(value.TextOf("value"))) {
    return DecodeDecimal(value, value.TextOf("value"), scale, tree);
  }
  const bool is_text = value.kind == Kind::kString;
  if (!type) {
    if (value.kind == Kind::kInteger) return Flaw::kMaybeDate;
    return is_text && LooksLikeBase64(value.text) ? Flaw::kMaybeDecimal : Flaw::kNone;
  }
  if (value.is_null() || type->kind == kText) return Flaw::kNone;
  if (type->kind == kNumber) {
    const bool special = value.text == "NaN" || value.text.ends_with("Infinity");
    return is_text && !special ? Flaw::kNotItsType : Flaw::kNone;
  }
  if (type->kind == kDecimal) {
    return is_text ? DecodeDecimal(value, value.text, type->digits, tree) : Flaw::kNone;
  }
  int64_t count = 0;
  if (value.kind != Kind::kInteger || !absl::SimpleAtoi(value.text, &count)) {
    return Flaw::kNotItsType;
  }
  const std::optional<std::string> text = TimeText(count, *type);
  if (!text) return Flaw::kNotItsType;
  tree.SetString(value, *text);
  return Flaw::kNone;
}

}  // namespace

void Columns::SetSchema(const JsonValue* schema) {
  // Unlike clear, erasing keeps a wide table's memory. It also walks all of that each time, so what
  // one enormous schema took is given back.
  constexpr size_t kWidestTable = 4096;
  if (schemas_.size() > kWidestTable) schemas_.clear();
  absl::erase_if(schemas_, [](const auto&) { return true; });
  const JsonValue* fields = schema == nullptr ? nullptr : schema->Find("fields");
  if (fields == nullptr) return;
  for (const JsonValue& field : *fields) {
    schemas_[field.TextOf("field")] = {TypeIn(field), field.TextOf("default"),
                                       field.TextOf("optional") == "true"};
  }
}

Columns::Schema Columns::SchemaOf(std::string_view column) const {
  const auto found = schemas_.find(column);
  return found == schemas_.end() ? Schema() : found->second;
}

void Columns::Decode(JsonValue& row, const Table& table, JsonTree& tree) const {
  for (JsonValue& column : row) {
    if (column.flaw != Flaw::kNone) continue;
    if (IsUnavailable(column)) {
      column.flaw = Flaw::kUnavailable;
      continue;
    }
    std::optional<ColumnType> type = SchemaOf(column.name).type;
    // `text` and `number` only lift a doubt, which is why fingerprints can leave them out.
    if (const auto declared = table.columns.find(column.name); declared != table.columns.end()) {
      if (declared->second.is_encoded() || !type || !type->is_encoded()) type = declared->second;
    }
    column.flaw = DecodeValue(column, type, tree);
  }
}

bool Columns::MayBeFiller(const JsonValue& column) const {
  constexpr std::array<std::string_view, 6> kZeros = {"", "0", "false", "AA==", "{}", "00:00:00Z"};
  if (column.is_container()) return column.span == 1 || column.TextOf("value") == "AA==";
  if (std::ranges::contains(kZeros, column.text) || column.text.starts_with("1970-01-01") ||
      column.text.starts_with("00000000-0000-") || IsUnavailable(column)) {
    return true;
  }
  return SchemaOf(column.name).default_text == column.text;
}

}  // namespace graphsink::mapping
