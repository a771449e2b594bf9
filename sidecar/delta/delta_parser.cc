#include "delta/delta_parser.h"

#include <array>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "delta/json_cursor.h"
#include "delta/printable.h"
#include "delta/properties_reader.h"

namespace graphsink {
namespace {

static_assert(TextArena::kPadding >= JsonCursor::kPadding);

// The fields that hold a string come first.
enum Field : uint8_t { kKind, kId, kElement, kType, kFrom, kTo, kVersion, kLabels, kProperties };
constexpr std::array<std::string_view, 9> kFieldNames = {
    "kind", "id", "element", "type", "from", "to", "version", "labels", "properties"};
constexpr int kFieldDepth = 1;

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

absl::Status NotJson(const JsonCursor& json, std::string_view value) {
  using enum JsonCursor::Error;
  if (json.error() != kTooDeep && json.error() != kNotUtf8 &&
      !absl::StripLeadingAsciiWhitespace(value).starts_with('{')) {
    return Refusal("the value is not a JSON object: it is ", Quoted(value));
  }
  return Refusal("the value ", json.Problem());
}

}  // namespace

// Fields come in any order and the kind decides which of them count, so a value is first read
// whole and then judged.
class DeltaParser::Impl {
 public:
  absl::Status Parse(std::string_view value, TextArena& arena, Delta& delta) {
    if (value.size() > kMaxRecordBytes) return Refusal("the value is over the limit of 16 MiB");
    seen_ = 0;
    filled_ = 0;
    wrong_type_ = 0;
    repeated_.reset();
    labels_.clear();

    // The field whose value was met last, if that is of its type.
    std::optional<Field> field;
    json_.Begin(value);
    json_.ForEachField([&](std::string_view name) {
      field = FindField(json_.Content(name, /*kept=*/false));
      if (field && ReadField(*field, arena)) return;
      field.reset();
      json_.Skip(kFieldDepth);
    });
    json_.End();
    if (json_.error() == JsonCursor::Error::kBadEscape && field) {
      return Refusal(*field == kProperties ? "property " + Quoted(properties_.last_name())
                                           : Quoted(kFieldNames[*field]),
                     " has a lone surrogate or another invalid escape");
    }
    if (json_.error() != JsonCursor::Error::kNone) return NotJson(json_, value);
    if (repeated_)
      return Refusal(Quoted(kFieldNames[*repeated_]), " is given twice, which is ambiguous");

    absl::Status status = Judge(arena, delta);
    delta.identity_hash = IdentityHash(delta);
    return status;
  }

 private:
  // Returns false, and leaves the value, if that is not of the field's type.
  bool ReadField(Field field, TextArena& arena) {
    const uint32_t bit = 1U << field;
    if ((seen_ & bit) != 0) repeated_ = field;
    seen_ |= bit;
    const char first = json_.Peek();
    if (field < kVersion && first == '"') {
      texts_[field] = ReadText(arena);
    } else if (field == kVersion && json_.AtNumber()) {
      version_ = json_.NumberOf(json_.Token());
    } else if (field == kLabels && first == '[') {
      json_.ForEachItem([&] { ReadLabel(arena); });
    } else if (field == kProperties && first == '{') {
      properties_.Read();
    } else {
      if (first != 'n') wrong_type_ |= bit;
      return false;
    }
    filled_ |= bit;
    return true;
  }

  std::string_view ReadText(TextArena& arena) {
    const std::string_view token = json_.Token();
    const std::string_view text = json_.Content(token);
    return text.data() == token.data() + 1 ? text : arena.Copy(text);
  }

  void ReadLabel(TextArena& arena) {
    if (json_.Peek() == '"') {
      const std::string_view label = ReadText(arena);
      labels_.emplace_back(label.data(), label.size());
    } else {
      wrong_type_ |= 1U << kLabels;
      json_.Skip(kFieldDepth + 1);
    }
  }

  // Empty if the field is absent or not a string.
  [[nodiscard]] std::string_view Text(Field field) const {
    return Has(filled_, field) ? texts_[field] : std::string_view();
  }

  absl::Status Judge(TextArena& arena, Delta& delta) {
    const std::string_view kind = Text(kKind);
    delta.deleted = kind == "tombstone";
    const std::string_view element = delta.deleted ? Text(kElement) : kind;
    if (element == "edge") {
      delta.element = ElementKind::kEdge;
    } else if (element != "node") {
      if (delta.deleted) return Refusal("a tombstone needs 'element': 'node' or 'edge'");
      return Refusal(kind.empty() ? "'kind' is missing" : "unknown kind " + Quoted(kind),
                     "; it must be 'node', 'edge' or 'tombstone'",
                     kind.empty() ? "; events that are not deltas need a mapping" : "");
    }
    delta.id = Text(kId);
    if (delta.id.empty()) return Refusal("'id' must be a non-empty string");
    delta.version = version_.integer;
    if (!Has(filled_, kVersion) || !version_.is_integer() || delta.version < 0) {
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
    delta.shape = Text(kType);
    delta.from = Text(kFrom);
    delta.to = Text(kTo);
    for (const Field field : {kType, kFrom, kTo}) {
      if (!Text(field).empty()) continue;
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
    if (!Has(filled_, kProperties)) return absl::OkStatus();
    if (!properties_.problem().empty()) return Refusal(properties_.problem());
    delta.properties = properties_.Text(arena);
    if (delta.properties.size() <= kMaxRecordBytes) return absl::OkStatus();
    return Refusal(
        "the properties are over the limit of 16 MiB once their integers are spelled out");
  }

  static bool Has(uint32_t fields, Field field) { return ((fields >> field) & 1U) != 0; }

  JsonCursor json_;
  PropertiesReader properties_{json_};

  // Sets of the current value's fields: those it has, those that hold a value of their type, and
  // those that hold another that is not null.
  uint32_t seen_ = 0;
  uint32_t filled_ = 0;
  uint32_t wrong_type_ = 0;
  std::optional<Field> repeated_;
  std::array<std::string_view, kVersion> texts_;
  Number version_;
  std::vector<std::string_view> labels_;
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
