#include "delta/delta_json.h"

#include <simdjson.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {

std::string JsonString(std::string_view text) {
  simdjson::builder::string_builder builder;
  builder.escape_and_append_with_quotes(text);
  return std::string(builder.view().value());
}

class DeltaWriter::Impl {
 public:
  // `start` is all that comes before the id.
  void Begin(std::string_view start, const Delta& delta) {
    line_.clear();
    Member(start, delta.id);
    line_.append_raw(R"(,"version":)");
    line_.append(delta.version);
  }

  void Raw(std::string_view text) { line_.append_raw(text); }

  void Shape(const Delta& delta) {
    if (!delta.is_node()) {
      Member(R"(,"type":)", delta.shape);
      Member(R"(,"from":)", delta.from);
      Member(R"(,"to":)", delta.to);
      return;
    }
    line_.append_raw(R"(,"labels":[)");
    const char* comma = "";
    for (const std::string_view label : SplitLabels(delta.shape)) {
      Member(std::exchange(comma, ","), label);
    }
    line_.append(']');
  }

  absl::StatusOr<std::string_view> EndWithProperties(const Delta& delta) {
    // Properties keep the white space that their writer gave them, line feeds included.
    scratch_.resize(delta.properties.size() + simdjson::SIMDJSON_PADDING);
    size_t size = 0;
    if (simdjson::minify(delta.properties.data(), delta.properties.size(), scratch_.data(), size)) {
      return absl::DataLossError(
          absl::StrCat("the store's properties of ", Quoted(ElementKey(delta)), " are not JSON"));
    }
    line_.append_raw(R"(,"properties":)");
    line_.append_raw(scratch_.data(), size);
    return End();
  }

  std::string_view End() {
    line_.append('}');
    return line_.view().value();
  }

 private:
  void Member(std::string_view before, std::string_view text) {
    line_.append_raw(before);
    line_.escape_and_append_with_quotes(text);
  }

  simdjson::builder::string_builder line_;
  std::string scratch_;
};

DeltaWriter::DeltaWriter() : impl_(std::make_unique<Impl>()) {}
DeltaWriter::~DeltaWriter() = default;

absl::StatusOr<std::string_view> DeltaWriter::AsElement(const Delta& delta) {
  impl_->Begin(delta.is_node() ? R"({"element":"node","id":)" : R"({"element":"edge","id":)",
               delta);
  impl_->Raw(delta.deleted ? R"(,"deleted":true)" : R"(,"deleted":false)");
  impl_->Shape(delta);
  return impl_->EndWithProperties(delta);
}

absl::StatusOr<std::string_view> DeltaWriter::AsRecord(const Delta& delta) {
  if (!delta.deleted) {
    impl_->Begin(delta.is_node() ? R"({"kind":"node","id":)" : R"({"kind":"edge","id":)", delta);
    impl_->Shape(delta);
    return impl_->EndWithProperties(delta);
  }
  impl_->Begin(delta.is_node() ? R"({"kind":"tombstone","element":"node","id":)"
                               : R"({"kind":"tombstone","element":"edge","id":)",
               delta);
  if (!delta.is_node()) impl_->Shape(delta);
  return impl_->End();
}

// The same delta gets the same event id each time that it is published.
Envelope::Envelope(const Delta& delta)
    : subject_(delta.id),
      key_(ElementKey(delta)),
      event_id_(absl::StrCat(key_, "@", delta.version)) {}

std::array<Header, 5> Envelope::headers() const {
  return {{
      {.name = "ce-specversion", .value = "1.0"},
      {.name = "ce-id", .value = event_id_},
      {.name = "ce-type", .value = "ankka.graph-delta.v1"},
      {.name = "ce-subject", .value = subject_},
      {.name = "content-type", .value = "application/json"},
  }};
}

}  // namespace graphsink
