#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "delta/delta.h"
#include "delta/record.h"

namespace graphsink {

// UTF-8 text as a JSON string, with its quotes.
std::string JsonString(std::string_view text);

// Writes deltas as JSON, each on one line. A result is valid until the next call.
class DeltaWriter {
 public:
  DeltaWriter();
  ~DeltaWriter();

  // As `export` writes it. Fails if the properties are not JSON, as a remote store's may not be.
  absl::StatusOr<std::string_view> AsElement(const Delta& delta);
  // As a record's value.
  absl::StatusOr<std::string_view> AsRecord(const Delta& delta);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// The key and the CloudEvents headers that a delta is published with.
class Envelope {
 public:
  explicit Envelope(const Delta& delta);

  [[nodiscard]] std::string_view key() const { return key_; }
  // Valid while this and the delta are.
  [[nodiscard]] std::array<Header, 5> headers() const;

 private:
  std::string_view subject_;
  std::string key_;
  std::string event_id_;
};

}  // namespace graphsink
