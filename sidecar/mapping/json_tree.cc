#include "mapping/json_tree.h"

#include <algorithm>
#include <utility>

#include "delta/byte_order_mark.h"
#include "delta/delta_parser.h"
#include "delta/printable.h"
#include "mapping/refusal.h"
#include "mapping/text_buffer.h"

namespace graphsink::mapping {
namespace {

using Kind = JsonValue::Kind;

// The first bytes of the binary forms that Kafka's serializers write.
void RefuseFramed(std::string_view document, std::string_view what) {
  using namespace std::string_view_literals;
  std::string_view form;
  if (document.starts_with('\0'))
    form = "Avro, Protobuf or JSON Schema in a schema registry's frame";
  if (document.starts_with("Obj\x01"sv) || document.starts_with("\xC3\x01"sv)) form = "Avro";
  if (document.starts_with("\x03\0"sv) || document.starts_with("\x03\x05"sv)) {
    form = "Avro or another format in AWS Glue's frame";
  }
  if (form.empty()) return;
  Refuse(what, " is ", form,
         ", and only plain JSON is read; in Kafka Connect, set key.converter and value.converter "
         "to org.apache.kafka.connect.json.JsonConverter");
}

}  // namespace

const JsonValue* JsonValue::Find(std::string_view field) const {
  if (kind != Kind::kObject) return nullptr;
  const JsonValue* found = nullptr;
  for (const JsonValue& child : *this) {
    if (child.name != field) continue;
    if (found != nullptr) Refuse("field ", Quoted(field), " is given twice, which is ambiguous");
    found = &child;
  }
  return found;
}

JsonValue* JsonValue::Find(std::string_view field) {
  const JsonValue* found = std::as_const(*this).Find(field);
  return found == nullptr ? nullptr : this + (found - this);
}

std::string_view JsonValue::TextOf(std::string_view field) const {
  const JsonValue* found = Find(field);
  return found == nullptr ? std::string_view() : found->text;
}

JsonValue& JsonTree::Parse(std::string_view document, std::string_view what) {
  if (document.size() > kMaxRecordBytes) Refuse(what, " is over the limit of 16 MiB");
  document = WithoutByteOrderMark(document);
  if (padded_.size() < document.size() + JsonCursor::kPadding) {
    padded_.resize(document.size() + JsonCursor::kPadding);
  }
  std::ranges::copy(document, padded_.data());
  constexpr size_t kMostLeftOver = size_t{64} << 10;
  if (made_.allocated_bytes() > kMostLeftOver) made_ = {};
  values_.clear();

  json_.Begin({padded_.data(), document.size()});
  Read({}, false, 0);
  json_.End();
  if (json_.error() != JsonCursor::Error::kNone) {
    RefuseFramed(document, what);
    Refuse(what, " ", json_.Problem());
  }
  return values_.front();
}

void JsonTree::Read(std::string_view name, bool lossy_name, int depth) {
  const size_t index = values_.size();
  if (index >= kMostValues) Refuse("the event is over the limit of 1,000,000 JSON values");
  JsonValue& value = values_.emplace_back();
  value.name = name;
  bool lossy = lossy_name;
  const char first = json_.Peek();
  if (first == '"') {
    const std::string_view token = json_.Token();
    value.kind = Kind::kString;
    value.text = json_.LossyContent(token, lossy);
    value.plain = value.text.data() == token.data() + 1;
  } else if (json_.AtNumber()) {
    const std::string_view token = json_.Token();
    ReadNumber(value, token, json_.NumberOf(token));
  } else if ((first != '{' && first != '[') || depth >= JsonCursor::kMaxDepth) {
    json_.Skip(depth);
    if (first != 'n') value.kind = Kind::kBoolean;
    if (first != 'n') value.text = first == 't' ? "true" : "false";
  } else if (first == '[') {
    value.kind = Kind::kArray;
    json_.ForEachItem([&] { Read({}, false, depth + 1); });
  } else {
    value.kind = Kind::kObject;
    json_.ForEachField([&](std::string_view token) {
      bool lossy_field = false;
      const std::string_view field = json_.LossyContent(token, lossy_field);
      Read(field, lossy_field, depth + 1);
    });
  }
  // `value` may have moved.
  values_[index].span = static_cast<uint32_t>(values_.size() - index);
  if (lossy) values_[index].flaw = JsonValue::Flaw::kLoneSurrogate;
}

void JsonTree::ReadNumber(JsonValue& value, std::string_view token, Number number) {
  value.text = token;
  value.kind = number.kind == Number::Kind::kFloat ? Kind::kFloat : Kind::kHuge;
  if (number.is_integer()) value.kind = Kind::kInteger;
  if (number.kind == Number::Kind::kRespelledInteger) {
    value.text = Keep(absl::AlphaNum(number.integer).Piece());
  }
}

void JsonTree::SetString(JsonValue& value, std::string_view text) {
  value.kind = Kind::kString;
  value.text = Keep(text);
  value.plain = false;
}

void JsonTree::SetNumber(JsonValue& value, std::string_view token) {
  ReadNumber(value, Keep(token), graphsink::ReadNumber(token));
}

std::string_view JsonTree::Keep(std::string_view text) {
  if (made_.allocated_bytes() > 2 * kMaxRecordBytes) RefuseExpansion();
  return made_.Copy(text);
}

}  // namespace graphsink::mapping
