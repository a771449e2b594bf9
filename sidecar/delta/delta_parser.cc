#include "delta/delta_parser.h"

#include <array>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "delta/json_walk.h"
#include "delta/printable.h"
#include "delta/properties_reader.h"

namespace graphsink {
namespace {

static_assert(TextArena::kPadding >= simdjson::SIMDJSON_PADDING);

// The fields that hold a string come first.
enum Field : uint8_t { kKind, kId, kElement, kType, kFrom, kTo, kVersion, kLabels, kProperties };
constexpr std::array<std::string_view, 9> kFieldNames = {
    "kind", "id", "element", "type", "from", "to", "version", "labels", "properties"};
constexpr int kFieldDepth = 1;
constexpr std::string_view kIdentifierRule = "an identifier ([A-Za-z_][A-Za-z0-9_]*)";

std::optional<Field> FindField(std::string_view name) {
#pragma GCC unroll 9
  for (size_t field = 0; field < kFieldNames.size(); ++field) {
    if (name == kFieldNames[field]) return static_cast<Field>(field);
  }
  return std::nullopt;
}

template <typename... Parts>
[[gnu::cold]] absl::Status Refusal(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::Status NotJson(json::Error error, std::string_view value) {
  if (error == simdjson::DEPTH_ERROR) {
    return Refusal("the value is nested more than ", json::kMaxDepth, " deep");
  }
  if (error == simdjson::UTF8_ERROR) return Refusal("the value is not valid UTF-8");
  if (!absl::StripLeadingAsciiWhitespace(value).starts_with('{')) {
    return Refusal("the value is not a JSON object: it is ", Quoted(value));
  }
  std::string_view cause = "a comma, colon, bracket or word is wrong";
  switch (error) {
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
    case simdjson::OUT_OF_BOUNDS:
      cause = "it is cut short, or has text after the object";
      break;
    case simdjson::TRAILING_CONTENT:
      cause = "it has text after the object";
      break;
    case simdjson::UNCLOSED_STRING:
      cause = "a string is not closed";
      break;
    case simdjson::UNESCAPED_CHARS:
      cause = "a string has a control character that is not escaped";
      break;
    case simdjson::STRING_ERROR:
      cause = "a string has an invalid escape";
      break;
    case simdjson::NUMBER_ERROR:
      cause = "a number is malformed";
      break;
    default:
      break;
  }
  return Refusal("the value is not valid JSON: ", cause);
}

}  // namespace

// Fields come in any order and the kind decides which of them count, so a value is first read
// whole and then judged.
class DeltaParser::Impl {
 public:
  absl::Status Parse(std::string_view value, TextArena& arena, Delta& delta) {
    if (value.size() > kMaxRecordBytes) return Refusal("the value is over the limit of 16 MiB");
    value = arena.Copy(value);
    seen_ = 0;
    wrong_type_ = 0;
    has_properties_ = false;
    texts_ = {};
    version_ = {};
    labels_.clear();
    fatal_.clear();
    if (const json::Error error = Read(value, arena)) {
      return fatal_.empty() ? NotJson(error, value) : Refusal(fatal_);
    }
    delta = {};
    absl::Status status = Judge(arena, delta);
    delta.identity_hash = IdentityHash(delta);
    return status;
  }

 private:
  json::Error Read(std::string_view value, TextArena& arena) {
    simdjson::ondemand::document document;
    GRAPHSINK_JSON_TRY(
        parser_.iterate(value.data(), value.size(), value.size() + TextArena::kPadding)
            .get(document));
    const json::Strings strings(value);
    GRAPHSINK_JSON_TRY(
        json::ForEachField(document.get_object(), [&](simdjson::ondemand::field& member) {
          std::string_view name;
          GRAPHSINK_JSON_TRY(strings.ReadName(member, name, /*allow_lone_surrogate=*/true));
          const std::optional<Field> field = FindField(name);
          if (!field) return json::Skip(member.value(), kFieldDepth);
          return ReadField(*field, member.value(), document, strings, arena);
        }));
    return document.at_end() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

  json::Error ReadField(Field field, json::Value& value, simdjson::ondemand::document& document,
                        const json::Strings& strings, TextArena& arena) {
    if (Has(seen_, field)) {
      fatal_ = absl::StrCat("'", kFieldNames[field], "' is given twice, which is ambiguous");
      return simdjson::TAPE_ERROR;
    }
    seen_ |= 1U << field;
    json::Type type{};
    GRAPHSINK_JSON_TRY(value.type().get(type));
    if (field < kVersion && type == json::Type::string) {
      return ReadText(field, value, strings, arena, texts_[field]);
    }
    if (field == kVersion && type == json::Type::number) {
      version_ = ReadNumber(json::Token(value));
      return version_.kind == Number::Kind::kMalformed ? simdjson::NUMBER_ERROR : simdjson::SUCCESS;
    }
    if (field == kLabels && type == json::Type::array) return ReadLabels(value, strings, arena);
    if (field == kProperties && type == json::Type::object) {
      has_properties_ = true;
      const json::Error error = properties_.Read(value, document, strings);
      if (error == simdjson::STRING_ERROR) fatal_ = properties_.problem();
      return error;
    }
    if (type != json::Type::null) wrong_type_ |= 1U << field;
    return json::Skip(value, kFieldDepth);
  }

  json::Error ReadText(Field field, json::Value& value, const json::Strings& strings,
                       TextArena& arena, std::string_view& text) {
    if (const json::Error error = strings.Read(value, text)) {
      fatal_ =
          absl::StrCat("'", kFieldNames[field], "' has a lone surrogate or another invalid escape");
      return error;
    }
    if (!strings.InPlace(text)) text = arena.Copy(text);
    return simdjson::SUCCESS;
  }

  json::Error ReadLabels(json::Value& value, const json::Strings& strings, TextArena& arena) {
    return json::ForEachItem(value, [&](json::Value& item) {
      json::Type type{};
      GRAPHSINK_JSON_TRY(item.type().get(type));
      if (type == json::Type::string) {
        return ReadText(kLabels, item, strings, arena, labels_.emplace_back());
      }
      wrong_type_ |= 1U << kLabels;
      return json::Skip(item, kFieldDepth + 1);
    });
  }

  absl::Status Judge(TextArena& arena, Delta& delta) {
    const std::string_view kind = texts_[kKind];
    delta.deleted = kind == "tombstone";
    const std::string_view element = delta.deleted ? texts_[kElement] : kind;
    if (element == "edge") {
      delta.element = ElementKind::kEdge;
    } else if (element != "node") {
      if (delta.deleted) return Refusal("a tombstone needs 'element': 'node' or 'edge'");
      return Refusal(kind.empty() ? "'kind' is missing" : "unknown kind " + Quoted(kind),
                     "; it must be 'node', 'edge' or 'tombstone'");
    }
    delta.id = texts_[kId];
    if (delta.id.empty()) return Refusal("'id' must be a non-empty string");
    delta.version = version_.integer;
    if (!version_.is_integer() || delta.version < 0) {
      return Refusal("'version' must be a whole number from 0 to 2^63-1");
    }
    if (!delta.is_node()) {
      if (absl::Status status = JudgeEdge(delta); !status.ok()) return status;
    } else if (!delta.deleted) {
      if (absl::Status status = JudgeLabels(arena, delta); !status.ok()) return status;
    }
    return delta.deleted ? absl::OkStatus() : JudgeProperties(arena, delta);
  }

  absl::Status JudgeEdge(Delta& delta) const {
    delta.shape = texts_[kType];
    delta.from = texts_[kFrom];
    delta.to = texts_[kTo];
    for (const Field field : {kType, kFrom, kTo}) {
      if (!texts_[field].empty()) continue;
      return Refusal(delta.deleted ? "an edge's tombstone" : "an edge", " needs '",
                     kFieldNames[field], "', a non-empty string");
    }
    if (IsIdentifier(delta.shape)) return absl::OkStatus();
    return Refusal("type ", Quoted(delta.shape), " is not ", kIdentifierRule);
  }

  absl::Status JudgeLabels(TextArena& arena, Delta& delta) const {
    if (Has(wrong_type_, kLabels)) return Refusal("'labels' must be an array of identifiers");
    for (const std::string_view label : labels_) {
      if (!IsIdentifier(label))
        return Refusal("label ", Quoted(label), " is not ", kIdentifierRule);
    }
    if (labels_.size() == 1) delta.shape = labels_.front();
    if (labels_.size() > 1) delta.shape = arena.Copy(JoinLabels(labels_));
    return absl::OkStatus();
  }

  absl::Status JudgeProperties(TextArena& arena, Delta& delta) const {
    if (Has(wrong_type_, kProperties)) return Refusal("'properties' must be an object");
    if (!has_properties_) return absl::OkStatus();
    if (!properties_.problem().empty()) return Refusal(properties_.problem());
    delta.properties = properties_.Text(arena);
    if (delta.properties.size() <= kMaxRecordBytes) return absl::OkStatus();
    return Refusal(
        "the properties are over the limit of 16 MiB once their integers are spelled out");
  }

  static bool Has(uint32_t fields, Field field) { return ((fields >> field) & 1U) != 0; }

  simdjson::ondemand::parser parser_;
  PropertiesReader properties_;

  // What the current value has said so far.
  uint32_t seen_ = 0;
  uint32_t wrong_type_ = 0;
  bool has_properties_ = false;
  std::array<std::string_view, kVersion> texts_;
  Number version_;
  std::vector<std::string_view> labels_;
  // Why the walk stopped, where that is more exact than the parser's error.
  std::string fatal_;
};

DeltaParser::DeltaParser() : impl_(std::make_unique<Impl>()) {}
DeltaParser::~DeltaParser() = default;

absl::Status DeltaParser::Parse(std::string_view value, TextArena& arena, Delta& delta) {
  return impl_->Parse(value, arena, delta);
}

absl::Status CheckKey(std::optional<std::string_view> key, const Delta& delta) {
  const std::string_view prefix = KeyPrefix(delta.element);
  if (key && key->starts_with(prefix) && key->substr(prefix.size()) == delta.id) {
    return absl::OkStatus();
  }
  return Refusal(key ? "the key is " + Quoted(*key) : "the record has no key",
                 "; this delta's element key is ", Quoted(ElementKey(delta)));
}

}  // namespace graphsink
