#include "cli/ankka.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "delta/printable.h"
#include "security/tls.h"

namespace graphsink::cli {
namespace {

constexpr const char* kTopic = "ANKKA_GRAPH_SINK_TOPIC";
constexpr const char* kTlsDirectory = "ANKKA_KAFKA_TLS_DIRECTORY";
constexpr const char* kParallel = "ANKKA_GRAPH_SINK_PARALLEL";
constexpr const char* kTimeout = "ANKKA_GRAPH_SINK_TRANSACTION_TIMEOUT";
// A service that brings its own broker gets no kTlsDirectory, but still has its certificate here.
constexpr const char* kServiceDirectory = "/var/run/secrets/ankka/service";
constexpr const char* kProbeAddress = "0.0.0.0:7627";

// Scala's spellings, such as "30 seconds" and "2min", in ours. Any other is left for the flag to
// judge.
std::string FromScalaDuration(const std::string& given) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, absl::Duration>>({
      {"d day days", absl::Hours(24)},
      {"h hr hrs hour hours", absl::Hours(1)},
      {"m min mins minute minutes", absl::Minutes(1)},
      {"s sec secs second seconds", absl::Seconds(1)},
      {"ms milli millis millisecond milliseconds", absl::Milliseconds(1)},
      {"µs micro micros microsecond microseconds", absl::Microseconds(1)},
      {"ns nano nanos nanosecond nanoseconds", absl::Nanoseconds(1)},
  });
  const std::string text = absl::StrReplaceAll(given, {{" ", ""}});
  const size_t unit_start = text.find_last_of("0123456789.") + 1;
  double count = 0;
  if (!absl::SimpleAtod(text.substr(0, unit_start), &count)) return given;
  for (const auto& [spellings, unit] : kUnits) {
    for (const std::string_view spelling : absl::StrSplit(spellings, ' ')) {
      if (spelling == text.substr(unit_start)) return absl::FormatDuration(count * unit);
    }
  }
  return given;
}

// The certificate has the URI ankka://PROJECT/SERVICE.
absl::StatusOr<std::string> ServiceOf(const security::File& certificate) {
  const absl::StatusOr<std::vector<std::string>> uris = security::UrisOf(certificate);
  if (!uris.ok()) return uris.status();
  for (std::string_view uri : *uris) {
    if (!absl::ConsumePrefix(&uri, "ankka://")) continue;
    const std::vector<std::string_view> parts = absl::StrSplit(uri, '/', absl::SkipEmpty());
    if (parts.size() == 2) return absl::StrCat("ankka.", parts[0], ".", parts[1]);
  }
  return certificate.Mistake("has no URI ankka://PROJECT/SERVICE, from which the group is named");
}

}  // namespace

std::string AnkkaSink::Group(int32_t version) const {
  return absl::StrCat(service, ".consumer", version > 1 ? absl::StrCat("-v", version) : "",
                      ".graph-sink");
}

absl::StatusOr<AnkkaSink> ReadAnkkaVariables(const Environment& environment) {
  const auto read = [&](const char* name) {
    const char* value = environment(name);
    return std::string(absl::StripAsciiWhitespace(value == nullptr ? "" : value));
  };
  AnkkaSink sink;
  if (read(kTopic).empty()) return sink;
  const auto add = [&](const char* flag, const char* variable, const std::string& value) {
    if (!value.empty()) sink.defaults.push_back({flag, {value}, variable});
  };
  const auto copy = [&](const char* flag, const char* name) { add(flag, name, read(name)); };

  const std::string parallel = absl::AsciiStrToLower(read(kParallel));
  if (!parallel.empty() && parallel != "true" && parallel != "false") {
    return absl::InvalidArgumentError(
        absl::StrCat(kParallel, ": ", Quoted(read(kParallel)), " is not true or false"));
  }
  add("parallel", kParallel, parallel);
  add("topic", kTopic, read("ANKKA_KAFKA_TOPIC_PREFIX") + read(kTopic));
  add("http", kTopic, kProbeAddress);
  add("store-timeout", kTimeout, FromScalaDuration(read(kTimeout)));
  copy("brokers", "ANKKA_KAFKA_BOOTSTRAP_SERVERS");
  copy("sink-version", "ANKKA_GRAPH_SINK_VERSION");

  std::string directory = read(kTlsDirectory);
  if (directory.empty()) {
    std::error_code absent;
    if (!std::filesystem::exists(kServiceDirectory, absent)) return sink;
    directory = kServiceDirectory;
  } else {
    sink.defaults.push_back({"kafka",
                             {"security.protocol=ssl", "ssl.ca.location=" + directory + "/ca.crt",
                              "ssl.certificate.location=" + directory + "/tls.crt",
                              "ssl.key.location=" + directory + "/tls.key"},
                             kTlsDirectory});
  }
  absl::StatusOr<std::string> service =
      ServiceOf({.flag = "the service's certificate", .path = directory + "/tls.crt"});
  if (!service.ok()) return service.status();
  sink.service = *std::move(service);
  // So that two services' sinks in one database keep their checkpoints apart.
  add("name", kTlsDirectory, sink.service);
  return sink;
}

}  // namespace graphsink::cli
