#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/record_name.h"
#include "kafka/admin.h"
#include "pipeline/decoder.h"

namespace graphsink::verify {

// The topics that are checked, read whole and decoded as a sidecar would.
class Topics {
 public:
  using Positions = std::map<PartitionId, int64_t>;
  // Gets each record with its deltas, or with why it gives none. They last until it returns.
  using Visit = std::function<void(const Record&, const absl::Status&, std::span<const Delta>)>;

  static absl::StatusOr<Topics> Open(kafka::Options options, std::vector<std::string> names,
                                     std::unique_ptr<Decoder> decoder);

  // Read leaves it out.
  absl::Status Skip(const RecordName& record);

  // The offset after each partition's last committed record.
  absl::StatusOr<Positions> Ends();

  // From the start to at least where each partition ends now, each partition in order.
  absl::Status Read(const Visit& visit);

 private:
  kafka::Options options_;
  std::vector<std::string> names_;
  std::set<std::pair<PartitionId, int64_t>> skipped_;
  std::unique_ptr<kafka::Admin> admin_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace graphsink::verify
