#include "mapping/properties_writer.h"

#include <utility>

#include "delta/printable.h"
#include "delta/properties_reader.h"

namespace graphsink::mapping {
namespace {

using Kind = JsonValue::Kind;

void WriteString(std::string_view text, bool plain, TextBuffer& out) {
  out.Append('"');
  plain ? out.Append(text) : out.AppendEscaped(text);
  out.Append('"');
}

void WriteJson(const JsonValue& value, TextBuffer& out) {
  if (value.flaw != JsonValue::Flaw::kNone) RefuseFlaw(value);
  if (value.kind == Kind::kString) return WriteString(value.text, value.plain, out);
  if (!value.is_container()) return out.Append(value.is_null() ? "null" : value.text);
  const bool object = value.kind == Kind::kObject;
  out.Append(object ? '{' : '[');
  std::string_view comma;
  for (const JsonValue& child : value) {
    out.Append(std::exchange(comma, ","));
    if (object) {
      WriteString(child.name, false, out);
      out.Append(':');
    }
    WriteJson(child, out);
  }
  out.Append(object ? '}' : ']');
}

bool IsLeftOut(const JsonValue& value) {
  return value.is_null() || (value.kind == Kind::kArray && value.span == 1);
}

bool IsPropertyScalar(const JsonValue& value) {
  return !value.is_container() && !value.is_null() && value.kind != Kind::kHuge;
}

bool IsPropertyValue(const JsonValue& value) {
  if (value.kind != Kind::kArray) return IsPropertyScalar(value);
  const JsonValue& first = *value.begin();
  bool alike = IsPropertyScalar(first);
  for (const JsonValue& item : value) alike &= item.kind == first.kind;
  return alike;
}

}  // namespace

std::string_view PropertiesWriter::Write(const Properties& properties, Event& event,
                                         const JsonValue* item) {
  text_.Clear();
  names_.clear();
  text_.Append('{');
  for (const Properties::Chosen& chosen : properties.chosen) {
    const JsonValue* value = event.Find(chosen.field, item);
    if (value == nullptr || IsLeftOut(*value)) continue;
    if (!names_.empty()) text_.Append(',');
    names_.emplace_back(chosen.name);
    text_.Append(chosen.prefix);
    WriteValue(*value);
  }
  if (properties.all_of) {
    const JsonValue* object = event.Find(*properties.all_of, item);
    if (object != nullptr && !object->is_null()) WriteAll(properties, *object, event);
  }
  text_.Append('}');
  return text_.text();
}

void PropertiesWriter::WriteAll(const Properties& properties, const JsonValue& object,
                                Event& event) {
  if (object.kind != Kind::kObject) {
    Refuse("field ", Quoted(properties.all_of->text), " is not an object, so it has no properties");
  }
  for (const JsonValue& field : object) {
    event.Spend(1);
    if (IsLeftOut(field) || properties.except.contains(field.name)) continue;
    if (IsReservedProperty(field.name)) {
      Refuse("the property name '", field.name, "' is reserved; leave it out with 'except: [",
             field.name, "]', or rename it with 'properties: [\"*\", {sourceId: ", field.name,
             "}]'");
    }
    if (!names_.empty()) text_.Append(',');
    names_.push_back(field.name);
    WriteString(field.name, false, text_);
    text_.Append(':');
    WriteValue(field);
  }
  if (const std::optional<std::string_view> name = RepeatedName(names_)) {
    Refuse("property ", Quoted(*name), " is given twice, which is ambiguous");
  }
}

void PropertiesWriter::WriteValue(const JsonValue& value) {
  if (IsPropertyValue(value)) return WriteJson(value, text_);
  nested_.Clear();
  WriteJson(value, nested_);
  WriteString(nested_.text(), false, text_);
}

}  // namespace graphsink::mapping
