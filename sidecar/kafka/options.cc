#include "kafka/options.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "delta/printable.h"
#include "delta/topic_name.h"
#include "kafka/client.h"

namespace graphsink::kafka {
namespace {

struct Reserved {
  std::string_view key;
  std::string_view why;
};

constexpr std::string_view kOwnsPositions = "the store's checkpoints decide where reading starts";
constexpr std::array<Reserved, 13> kReserved = {{
    {"transactional.id", "use --group"},
    {"bootstrap.servers", "use --brokers"},
    {"metadata.broker.list", "use --brokers"},
    {"group.id", "use --group"},
    {"group.protocol", "graphsink uses the classic protocol"},
    {"partition.assignment.strategy", "graphsink uses cooperative-sticky"},
    {"auto.offset.reset", kOwnsPositions},
    {"enable.auto.commit", kOwnsPositions},
    {"auto.commit.enable", kOwnsPositions},
    {"enable.auto.offset.store", kOwnsPositions},
    {"enable.partition.eof", "lag depends on it"},
    {"isolation.level", "aborted records must never be applied"},
    {"fetch.error.backoff.ms", "noticing a re-created topic depends on it"},
}};

// HOST or HOST:PORT, which librdkafka also lets a protocol precede.
bool IsBrokerAddress(std::string_view address) {
  if (const size_t scheme = address.find("://"); scheme != std::string_view::npos) {
    if (absl::AsciiStrToLower(address).starts_with("http")) return false;
    address.remove_prefix(scheme + 3);
  }
  const size_t colon = address.ends_with(']') ? std::string_view::npos : address.rfind(':');
  const std::string_view host = address.substr(0, colon);
  if (host.empty() || host.find_first_of(" /@") != std::string_view::npos) return false;
  int port = 0;
  return colon == std::string_view::npos ||
         (absl::SimpleAtoi(address.substr(colon + 1), &port) && port > 0 && port <= UINT16_MAX);
}

}  // namespace

absl::Status Check(const Options& options) {
  for (const std::string_view broker : absl::StrSplit(options.brokers, ',')) {
    if (IsBrokerAddress(absl::StripAsciiWhitespace(broker))) continue;
    // What comes before an @ is likely to be a password.
    return absl::InvalidArgumentError(
        absl::StrCat("--brokers: ", Quoted(broker.substr(broker.rfind('@') + 1)),
                     broker.contains('@') ? " has a user name before it" : " is not an address",
                     "; give HOST:PORT, or several with commas"));
  }
  Settings all = options.settings;
  all.insert(all.end(), options.secret_files.begin(), options.secret_files.end());
  for (const auto& [key, value] : all) {
    // librdkafka also takes a topic's settings with this prefix.
    const auto* reserved =
        std::ranges::find(kReserved, absl::StripPrefix(key, "topic."), &Reserved::key);
    if (reserved == kReserved.end()) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("--kafka: ", key, " cannot be set: ", reserved->why));
  }
  return Configure(options, {}).status();
}

absl::Status CheckTopicName(std::string_view name) {
  if (IsTopicName(name)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "--topic: ", Quoted(name), " is not a topic's name; use letters, digits, '.', '_' and '-'"));
}

}  // namespace graphsink::kafka
