#include "cli/logging.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "delta/delta_json.h"
#include "delta/printable.h"

namespace graphsink::cli {
namespace {

std::atomic<bool> as_json = false;

class StderrSink final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    // gRPC logs here too, and says at length what we say in one line.
    const bool ours = absl::StrContains(entry.source_filename(), "sidecar/");
    if (!ours && !show_libraries_ && entry.log_severity() != absl::LogSeverity::kFatal) return;
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", entry.timestamp(), absl::UTCTimeZone());
    const std::string level = absl::AsciiStrToLower(absl::LogSeverityName(entry.log_severity()));
    const std::string line =
        as_json ? absl::StrCat(
                      R"({"time":")", time, R"(","level":")", level, R"(","message":)",
                      JsonString(Printable(absl::StrCat(entry.text_message(), entry.stacktrace()),
                                           std::string::npos)),
                      "}\n")
                : absl::StrCat(time, " ", level, " ", entry.text_message_with_newline(),
                               entry.stacktrace());
    std::ignore = std::fwrite(line.data(), 1, line.size(), stderr);
  }

 private:
  const bool show_libraries_ = secure_getenv("GRPC_VERBOSITY") != nullptr;
};

}  // namespace

void StartLogging() {
  // Never destroyed, because libraries' threads may log while the process exits.
  static auto* const kSink = new StderrSink();
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
  absl::AddLogSink(kSink);
}

void LogAsJson() { as_json = true; }

void PrintFailure(std::string_view message) {
  const std::string text = Printable(message, std::string::npos);
  if (as_json) {
    LOG(ERROR) << text;
  } else {
    std::cerr << "graphsink: " << text << '\n';
  }
}

void Log(const Notice& notice) {
  absl::LogSeverity severity = absl::LogSeverity::kInfo;
  if (notice.level == Notice::Level::kWarning) severity = absl::LogSeverity::kWarning;
  if (notice.level == Notice::Level::kError) severity = absl::LogSeverity::kError;
  LOG(LEVEL(severity)) << notice.text;
}

}  // namespace graphsink::cli
