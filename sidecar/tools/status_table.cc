#include "tools/status_table.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

using Row = std::vector<std::string>;

enum class Color : uint8_t { kNone = 0, kRed = 31, kGreen = 32, kYellow = 33 };

std::string Paint(std::string_view text, Color color, TableStyle style) {
  if (!style.color || color == Color::kNone) return std::string(text);
  return absl::StrCat("\x1b[", static_cast<int>(color), "m", text, "\x1b[0m");
}

// "SINK_STATE_CAUGHT_UP" is "caught up".
std::string Words(std::string_view name) {
  constexpr std::string_view kEndOfPrefix = "_STATE_";
  if (name.empty()) return "unknown";
  name.remove_prefix(name.find(kEndOfPrefix) + kEndOfPrefix.size());
  return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"_", " "}});
}

std::string Grouped(int64_t number) {
  std::string text = absl::StrCat(number);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

std::string Span(double seconds) {
  const absl::Duration span = absl::Seconds(std::max(seconds, 0.0));
  absl::Duration unit = absl::Milliseconds(100);
  if (span >= absl::Seconds(10)) unit = absl::Seconds(1);
  if (span >= absl::Hours(1)) unit = absl::Minutes(1);
  return span < unit ? "0s" : absl::FormatDuration(absl::Trunc(span, unit));
}

std::string Since(const google::protobuf::Timestamp& since, absl::Time now) {
  const absl::Time at = absl::FromUnixSeconds(since.seconds()) + absl::Nanoseconds(since.nanos());
  return absl::StrCat("for ", Span(absl::ToDoubleSeconds(now - at)));
}

std::string Bar(const v1::PartitionStatus& partition) {
  constexpr int kWidth = 20;
  const double done = partition.lag() == 0 ? 1.0
                                           : static_cast<double>(partition.position()) /
                                                 static_cast<double>(partition.end());
  const auto filled = static_cast<size_t>(std::clamp(done, 0.0, 1.0) * kWidth);
  return absl::StrFormat("[%s%s] %3d%%", std::string(filled, '#'),
                         std::string(kWidth - filled, '.'), static_cast<int>(done * 100));
}

std::string Headline(const v1::SinkStatusResponse& status, TableStyle style) {
  Color color = Color::kRed;
  if (status.state() == v1::SINK_STATE_CAUGHT_UP) color = Color::kGreen;
  if (status.state() == v1::SINK_STATE_CATCHING_UP || status.state() == v1::SINK_STATE_STARTING) {
    color = Color::kYellow;
  }
  std::string line = absl::StrCat(Paint(Words(v1::SinkState_Name(status.state())), color, style),
                                  ", lag ", Grouped(status.lag()));
  if (status.lag() > 0) absl::StrAppend(&line, " (", Span(status.lag_seconds()), " behind)");
  absl::StrAppend(&line, ", ", Grouped(std::llround(status.rate())), " records/s");

  // A held partition's lag does not go down at any rate.
  int64_t moving = 0;
  for (const v1::PartitionStatus& partition : status.partitions()) {
    if (partition.state() == v1::PARTITION_STATE_CATCHING_UP) moving += partition.lag();
  }
  if (style.progress && moving > 0 && status.rate() > 0) {
    absl::StrAppend(&line, ", about ", Span(static_cast<double>(moving) / status.rate()), " left");
  }
  return line;
}

std::string StoreLine(const v1::StoreStatus& store) {
  const v1::GraphStoreStatusResponse& report = store.report();
  Row parts = {Printable(store.address())};
  if (!report.name().empty() && report.name() != store.address()) {
    parts.front() = absl::StrCat(Printable(report.name()), " at ", parts.front());
  }
  if (store.has_report()) {
    parts.emplace_back(report.sharing() == v1::SHARING_SHARED ? "shared" : "private");
  }
  if (report.has_node_count()) parts.push_back(Grouped(report.node_count()) + " nodes");
  if (report.has_edge_count()) parts.push_back(Grouped(report.edge_count()) + " edges");
  if (store.retries() > 0) parts.push_back(Grouped(store.retries()) + " calls retried");
  if (!report.detail().empty()) parts.push_back(Printable(report.detail()));
  return absl::StrJoin(parts, ", ");
}

std::string PartitionTable(const v1::SinkStatusResponse& status, TableStyle style) {
  std::vector<Row> rows = {{"TOPIC", "PART", "STATE", "POSITION", "END", "LAG", "BEHIND", "APPLIED",
                            "STALE", "PASSED OVER", ""}};
  for (const v1::PartitionStatus& partition : status.partitions()) {
    rows.push_back(
        {Printable(partition.topic()), absl::StrCat(partition.partition()),
         Words(v1::PartitionState_Name(partition.state())), Grouped(partition.position()),
         Grouped(partition.end()), Grouped(partition.lag()),
         partition.lag() > 0 ? Span(partition.lag_seconds()) : "-",
         Grouped(partition.counts().applied()), Grouped(partition.counts().stale()),
         Grouped(partition.counts().passed_over()), style.progress ? Bar(partition) : ""});
  }
  std::vector<int> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
    }
  }
  std::string table;
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const bool words = i == 0 || i == 2;
      absl::StrAppendFormat(&line, "%*s  ", words ? -widths[i] : widths[i], row[i]);
    }
    absl::StripTrailingAsciiWhitespace(&line);
    absl::StrAppend(&table, Paint(line, row[2] == "held" ? Color::kRed : Color::kNone, style),
                    "\n");
  }
  return table;
}

std::string Troubles(const v1::SinkStatusResponse& status, TableStyle style, absl::Time now) {
  std::string text;
  const auto add = [&](std::string_view title, Color color, std::string_view detail) {
    absl::StrAppend(&text, Paint(title, color, style), "\n  ", Printable(detail), "\n");
  };
  if (const v1::StoreStatus& store = status.store(); !store.problem().empty()) {
    add("waiting for the store " + Since(store.problem_since(), now), Color::kRed, store.problem());
  }
  for (const v1::SourceStatus& source : status.sources()) {
    if (source.problem().empty()) continue;
    add(absl::StrCat("waiting for ", Printable(source.name()), " ",
                     Since(source.problem_since(), now)),
        Color::kRed, source.problem());
  }
  if (const v1::ConsumerStatus& consumer = status.consumer(); !consumer.problem().empty()) {
    add("waiting for the consumer " + Since(consumer.problem_since(), now), Color::kRed,
        consumer.problem());
  }
  for (const v1::PartitionStatus& partition : status.partitions()) {
    if (!partition.has_failure()) continue;
    const v1::Failure& failure = partition.failure();
    add(absl::StrCat("held ", Since(failure.since(), now), ": ", Printable(partition.topic()),
                     failure.line() > 0 ? absl::StrCat(" line ", failure.line())
                                        : absl::StrCat(" partition ", partition.partition(),
                                                       " offset ", failure.offset()),
                     failure.key().empty() ? "" : ", key " + Quoted(failure.key()), " (try ",
                     failure.attempts(), ")"),
        Color::kRed, failure.reason());
  }
  for (const std::string& warning : status.warnings()) add("warning", Color::kYellow, warning);
  return text;
}

}  // namespace

std::string StatusTable(const v1::SinkStatusResponse& status, TableStyle style, absl::Time now) {
  std::string text = absl::StrCat("state  ", Headline(status, style), "\nsink   ",
                                  Printable(status.name()), ", version ", status.version());
  if (!status.group().empty()) absl::StrAppend(&text, ", group ", Printable(status.group()));
  absl::StrAppend(&text, status.ready() ? ", ready" : ", not ready", "\nstore  ",
                  StoreLine(status.store()), "\n");
  const v1::Counts& counts = status.counts();
  if (counts.skipped() + counts.superseded() + counts.dead_lettered() > 0) {
    absl::StrAppend(&text, "bad    ", Grouped(counts.skipped()), " skipped, ",
                    Grouped(counts.superseded()), " superseded, ", Grouped(counts.dead_lettered()),
                    " dead-lettered\n");
  }
  if (!status.partitions().empty()) absl::StrAppend(&text, "\n", PartitionTable(status, style));
  if (const std::string troubles = Troubles(status, style, now); !troubles.empty()) {
    absl::StrAppend(&text, "\n", troubles);
  }
  return text;
}

}  // namespace graphsink
