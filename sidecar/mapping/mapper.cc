#include "mapping/mapper.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_join.h"
#include "delta/number.h"
#include "delta/printable.h"
#include "mapping/timestamp.h"

namespace graphsink::mapping {

absl::Status Mapper::Map(const Record& record, TextArena& arena, std::vector<Delta>& deltas) {
  const size_t before = deltas.size();
  try {
    expander_.Begin(arena, deltas);
    MapRecord(record);
    expander_.End();
    return absl::OkStatus();
  } catch (const Refusal& refusal) {
    deltas.resize(before);
    return absl::InvalidArgumentError(refusal.what());
  }
}

void Mapper::ChooseRules(std::string_view topic) {
  topic_ = topic;
  event_rules_.clear();
  table_rules_.clear();
  for (const Rule* rule : mapping_->RulesFor(topic)) {
    (rule->table ? table_rules_ : event_rules_).push_back(rule);
  }
  lacks_topic_ = false;
  if (!topic.empty()) return;
  const auto is_named = [](const Rule* rule) { return !rule->topics.empty(); };
  if (!std::ranges::all_of(event_rules_, is_named)) std::erase_if(event_rules_, is_named);
  lacks_topic_ = std::ranges::any_of(
      event_rules_, [&](const Rule* rule) { return rule->topics != event_rules_.front()->topics; });
}

void Mapper::MapRecord(const Record& record) {
  if (topic_ != record.topic) ChooseRules(record.topic);
  if (event_rules_.empty() && table_rules_.empty()) {
    Refuse("the mapping has no rule for topic ", Quoted(record.topic));
  }
  const std::vector<std::string>& named = mapping_->topics();
  event_.Begin(record, record.topic.empty() && named.size() == 1 ? named.front() : record.topic);

  JsonValue* value = record.value.empty() ? nullptr : &tree_.Parse(record.value, "the value");
  if (value != nullptr && value->is_null()) value = nullptr;
  if (!table_rules_.empty() && value != nullptr) {
    if (Change::IsEmptyEnvelope(*value)) return;
    if (event_rules_.empty() || Change::Is(*value)) return MapChange(*value);
  }
  MapEvent(value);
}

void Mapper::MapEvent(const JsonValue* value) {
  if (value == nullptr && std::ranges::none_of(event_rules_, &Rule::no_value_deletes)) return;
  if (lacks_topic_) {
    Refuse("the record names no topic, and the mapping has rules for several: ",
           Printable(absl::StrJoin(mapping_->topics(), ", ")),
           "; give each line of a file its \"topic\", with --records");
  }
  // An event of a kind that no rule wants is passed over, but not one that does not say its kind.
  const Field* lacking = nullptr;
  bool judged = value == nullptr;
  for (const Rule* rule : event_rules_) {
    if (value == nullptr && !rule->no_value_deletes) continue;
    event_.SetValue(value);
    const Condition* unmet = event_.FirstUnmet(rule->when, nullptr);
    if (unmet == nullptr) ApplyToEvent(*rule, value);
    if (unmet != nullptr && !unmet->negated && event_.Find(unmet->field, nullptr) == nullptr) {
      lacking = &unmet->field;
    } else {
      judged = true;
    }
  }
  if (!judged) event_.RefuseLacking(*lacking, nullptr, "the choice of a rule");
}

void Mapper::ApplyToEvent(const Rule& rule, const JsonValue* value) {
  const int64_t version = VersionOf(rule);
  if (value == nullptr) return expander_.Retire(rule, version);
  AddOrDelete(rule, version);
  if (!rule.previous) return;
  const JsonValue* previous = event_.Find(*rule.previous, nullptr);
  if (previous == nullptr || previous->is_null()) return;
  if (previous->kind != JsonValue::Kind::kObject) {
    Refuse("field ", Quoted(rule.previous->text), " must be an object of old values");
  }
  const JsonValue* rest = value;
  event_.SetValue(previous, rest);
  expander_.RetireOld(rule, version);
}

void Mapper::MapChange(JsonValue& value) {
  const Record& record = event_.record();
  change_.Begin(value);
  bool known = false;
  bool decoded = false;
  for (const Rule* rule : table_rules_) {
    if (!change_.IsOf(*rule->table)) continue;
    known = true;
    if (rule->nodes.empty() && rule->edges.empty()) continue;
    if (std::exchange(decoded, true)) change_.Begin(tree_.Parse(record.value, "the value"));
    change_.Decode(record, *rule->table, tree_);
    ApplyToChange(*rule);
  }
  if (known) return;
  Refuse("no rule has 'debezium: ", change_.TableName(),
         "'; to pass over that table, add one with 'ignore: true'");
}

void Mapper::ApplyToChange(const Rule& rule) {
  const JsonValue* after = change_.after();
  event_.SetChange(*rule.table, change_.key(), change_.source());
  event_.SetValue(after != nullptr ? after : change_.before());
  const int64_t version = VersionOf(rule);
  if (after != nullptr && event_.FirstUnmet(rule.when, nullptr) == nullptr) {
    AddOrDelete(rule, version);
  }
  if (change_.before() == nullptr) return;
  event_.SetValue(change_.before());
  if (event_.FirstUnmet(rule.when, nullptr) == nullptr) expander_.Retire(rule, version);
}

void Mapper::AddOrDelete(const Rule& rule, int64_t version) {
  if (!rule.delete_when.empty() && event_.FirstUnmet(rule.delete_when, nullptr) == nullptr) {
    return expander_.Retire(rule, version);
  }
  for (const Field& field : rule.required) event_.Need(field, nullptr, "'require'");
  expander_.Add(rule, version);
}

// Version 0 is kept for what is only added if missing.
int64_t Mapper::VersionOf(const Rule& rule) {
  using enum Version::Kind;
  const Version& version = rule.version;
  const Record& record = event_.record();
  if (version.kind == kNone || version.kind == kConstant) return version.constant;
  if (version.kind == kLogPosition) return change_.Version(*rule.table);
  if (version.kind == kOffset) {
    if (record.partition > 0 && !record.key) {
      Refuse(
          "the record has no key, so one element's events may be on different partitions, whose "
          "offsets do not compare; give records keys, or take the version from a timestamp");
    }
    return record.position.offset + 1;
  }
  const std::string& name = version.field->text;
  const JsonValue& value = event_.Need(*version.field, nullptr, "the version");
  if (value.is_container()) {
    Refuse("field ", Quoted(name), " is an array or object, and a version is text or a number");
  }
  if (version.kind == kTimestamp) {
    const TimeFormat format =
        event_.IsRecordTime(value) ? TimeFormat{.unit_digits = 3} : version.time;
    return TimestampVersion(ReadTimestamp(value.text, format, name), record.position.offset);
  }
  const Number number = ReadNumber(value.text);
  if (!number.is_integer() || number.integer < 0 ||
      number.integer == std::numeric_limits<int64_t>::max()) {
    Refuse("field ", Quoted(name), " is ", Quoted(value.text),
           ", and a version must be a whole number from 0 to 2^63-2");
  }
  return number.integer + 1;
}

}  // namespace graphsink::mapping
