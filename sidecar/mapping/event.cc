#include "mapping/event.h"

#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "delta/printable.h"

namespace graphsink::mapping {
namespace {

using Flaw = JsonValue::Flaw;
using Kind = JsonValue::Kind;
using Root = Path::Root;

const JsonValue* ItemAt(const JsonValue& array, std::string_view number) {
  size_t index = 0;
  if (!absl::SimpleAtoi(number, &index)) return nullptr;
  for (const JsonValue& item : array) {
    if (index-- == 0) return &item;
  }
  return nullptr;
}

const JsonValue* Descend(const JsonValue* value, const std::vector<std::string>& names) {
  for (auto name = names.begin(); value != nullptr; ++name) {
    // A count of days serves as well as its date, unless it is stored.
    if (value->flaw > Flaw::kMaybeDate) RefuseFlaw(*value);
    if (name == names.end()) break;
    value = value->kind == Kind::kArray ? ItemAt(*value, *name) : value->Find(*name);
  }
  return value;
}

bool IsBlank(const JsonValue* value) {
  return value == nullptr || (value->text.empty() && !value->is_container());
}

}  // namespace

void Event::Begin(const Record& record, std::string_view topic) {
  record_ = &record;
  topic_ = topic;
  steps_ = 0;
  key_.reset();
  table_ = nullptr;
  source_ = nullptr;
}

void Event::SetValue(const JsonValue* value, const JsonValue* rest) {
  value_ = value;
  rest_ = rest;
  if (!outside_.empty()) outside_.clear();
}

void Event::SetChange(const Table& table, const JsonValue* key, const JsonValue* source) {
  table_ = &table;
  key_ = key;
  source_ = source;
}

const JsonValue* Event::Find(const Field& field, const JsonValue* item) {
  const JsonValue* value = nullptr;
  for (const Path& path : field.choices) {
    if (item == nullptr || path.root == Root::kItem) {
      value = Resolve(path, item);
    } else if (const auto known = outside_.find(&path); known != outside_.end()) {
      std::tie(value, made_) = known->second;
    } else {
      value = Resolve(path, item);
      outside_[&path] = {value, made_};
    }
    if (!IsBlank(value)) break;
  }
  return value;
}

const JsonValue* Event::Resolve(const Path& path, const JsonValue* item) {
  switch (path.root) {
    case Root::kValue:
      return ResolveInValue(path);
    case Root::kItem:
      return Descend(item, path.names);
    case Root::kSource:
      return Descend(source_, path.names);
    case Root::kKey:
      if (!record_->key) return nullptr;
      return path.names.empty() ? Bytes(*record_->key, "the key") : Descend(Key(), path.names);
    case Root::kHeader:
      for (const Header& header : record_->headers | std::views::reverse) {
        if (header.name == path.names.front()) return Bytes(header.value, header.name);
      }
      return nullptr;
    case Root::kTopic:
      return topic_.empty() ? nullptr : Bytes(topic_, "the topic");
    case Root::kTimestamp: {
      if (record_->timestamp_ms <= 0) return nullptr;
      char* start = timestamp_digits_.data();
      char* end = std::to_chars(start, start + timestamp_digits_.size(), record_->timestamp_ms).ptr;
      made_ = {.text = {start, end}, .kind = Kind::kInteger};
      return &made_;
    }
    case Root::kLiteral:
      made_ = JsonValue::String(path.names.front());
      return &made_;
  }
  return nullptr;
}

const JsonValue* Event::ResolveInValue(const Path& path) {
  const JsonValue* value = Descend(value_, path.names);
  if (value != nullptr) return value;
  if (table_ != nullptr && !path.names.empty()) {
    const std::string& column = path.names.front();
    if (value_->Find(column) == nullptr && !table_->may_lack.contains(column)) {
      Refuse("the row has no column ", Quoted(column),
             "; if it was added or dropped at some time, list it under 'may_lack'");
    }
  }
  return Descend(rest_, path.names);
}

const JsonValue* Event::Bytes(std::string_view bytes, std::string_view what) {
  if (!simdjson::validate_utf8(bytes) || bytes.starts_with('\0')) {
    Refuse(Printable(what), " is binary, such as Avro, and a mapping reads only UTF-8 text");
  }
  made_ = JsonValue::String(bytes);
  return &made_;
}

const JsonValue* Event::Key() {
  if (!key_) key_ = record_->key->empty() ? nullptr : &key_tree_.Parse(*record_->key, "the key");
  return *key_;
}

std::optional<std::string_view> Event::Name(const Field& field, const JsonValue* item) {
  const JsonValue* value = Find(field, item);
  if (IsBlank(value)) {
    if (field.choices.back().root == Root::kLiteral) return std::string_view();
    return std::nullopt;
  }
  // A fraction has many spellings, and going through a double would merge different ones.
  if (value->is_container() || value->kind == Kind::kFloat ||
      (value->kind == Kind::kHuge && value->text.find_first_of(".eE") != std::string_view::npos)) {
    Refuse("field ", Quoted(field.text), " must be text, a whole number or a boolean, and is ",
           value->is_container() ? "an array or object" : Printable(value->text, 40));
  }
  return value->text;
}

const JsonValue& Event::Need(const Field& field, const JsonValue* item, std::string_view purpose) {
  const JsonValue* value = Find(field, item);
  if (value == nullptr || value->is_null()) RefuseLacking(field, item, purpose);
  return *value;
}

void Event::RefuseLacking(const Field& field, const JsonValue* item, std::string_view purpose) {
  const JsonValue* value = Find(field, item);
  if (value == nullptr && field.Reads(Root::kValue) && value_ != nullptr &&
      value_->kind != Kind::kObject) {
    Refuse("the event is ", value_->is_container() ? "an array" : Quoted(value_->text),
           " and not a JSON object, so it has no field ", Quoted(field.text));
  }
  std::string_view state = "missing";
  if (value != nullptr) state = value->is_null() ? "null" : "empty";
  const bool of_line = !record_->needs_key && !field.Reads(Root::kValue) &&
                       !field.Reads(Root::kItem) && value == nullptr;
  Refuse("field ", Quoted(field.text), " is ", state, ", and ", purpose, " needs it",
         of_line ? "; a file's lines have it only with --records" : "");
}

const Condition* Event::FirstUnmet(const std::vector<Condition>& conditions,
                                   const JsonValue* item) {
  for (const Condition& condition : conditions) {
    const JsonValue* value = Find(condition.field, item);
    const bool among = value == nullptr || value->is_null()
                           ? condition.or_null
                           : !value->is_container() && condition.values.contains(value->text);
    if (among == condition.negated) return &condition;
  }
  return nullptr;
}

void Event::Spend(size_t steps) {
  steps_ += steps;
  if (steps_ > 4 * kMaxRecordBytes) Refuse("the event's items repeat too much of it; split it");
}

void RefuseFlaw(const JsonValue& value) {
  const std::string name = Printable(value.name, 100);
  const std::string_view or_schema = ", or set value.converter.schemas.enable=true";
  switch (value.flaw) {
    case Flaw::kMaybeDate:
      Refuse("column '", name,
             "' could be a number, a date or a time, and the event has no schema ",
             "to say which; give its type, as in 'columns: {", name,
             ": number}' (or date, timestamp(us)...)", or_schema);
    case Flaw::kMaybeDecimal:
      Refuse("column '", name, "' could be text or a decimal in base64, and the event has no ",
             "schema to say which; give its type, as in 'columns: {", name,
             ": text}' (or decimal(2)...)", or_schema);
    case Flaw::kNotItsType:
      Refuse("column '", name,
             "' does not hold the type that 'columns' or the event's schema gives ",
             "it; give the right one under 'columns'");
    case Flaw::kUnavailable:
      Refuse("column '", name, "' holds Debezium's marker for a large value that did not change; ",
             "run ALTER TABLE ... REPLICA IDENTITY FULL, or leave the column out with 'except'");
    default:
      Refuse(name.empty() ? "an item" : "field '" + name + "'", " has a lone surrogate");
  }
}

}  // namespace graphsink::mapping
