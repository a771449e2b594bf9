#include "service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "service/status_message.h"

namespace graphsink {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

prometheus::Histogram::BucketBoundaries Powers(double first, double factor, int count) {
  prometheus::Histogram::BucketBoundaries bounds = {first};
  while (std::ssize(bounds) < count) bounds.push_back(bounds.back() * factor);
  return bounds;
}

// "SINK_STATE_CAUGHT_UP" is "caught_up".
std::string Word(std::string_view enum_name, std::string_view prefix) {
  return absl::AsciiStrToLower(absl::StripPrefix(enum_name, prefix));
}

// The metrics that are read off the status.
class Families {
 public:
  explicit Families(std::string sink_name) : sink_name_(std::move(sink_name)) {}

  void Gauge(std::string_view name, std::string_view help, auto value, Labels labels = {}) {
    Add(name, help, MetricType::Gauge, std::move(labels)).gauge.value = static_cast<double>(value);
  }

  void Counter(std::string_view name, std::string_view help, int64_t value, Labels labels = {}) {
    Add(name, help, MetricType::Counter, std::move(labels)).counter.value =
        static_cast<double>(value);
  }

  std::vector<prometheus::MetricFamily> all;

 private:
  prometheus::ClientMetric& Add(std::string_view short_name, std::string_view help, MetricType type,
                                Labels labels) {
    const std::string name = absl::StrCat("graphsink_", short_name);
    auto family = std::ranges::find(all, name, &prometheus::MetricFamily::name);
    if (family == all.end()) {
      family = all.insert(all.end(), {.name = name, .help = std::string(help), .type = type});
    }
    labels.insert(labels.begin(), {"sink", sink_name_});
    return family->metric.emplace_back(prometheus::ClientMetric{.label = std::move(labels)});
  }

  const std::string sink_name_;
};

void AddPartition(const PartitionStatus& partition, Families& families) {
  const Labels where = {{"topic", partition.id.source},
                        {"partition", absl::StrCat(partition.id.number)}};
  const auto with = [&](std::string name, std::string value) {
    Labels labels = where;
    labels.push_back({std::move(name), std::move(value)});
    return labels;
  };
  for (size_t i = 0; i < kCountFields.size(); ++i) {
    const bool deltas = i < kDeltaCountFields;
    families.Counter(deltas ? "deltas_total" : "records_without_deltas_total",
                     deltas ? "Deltas that the store was sent." : "Records that gave no delta.",
                     partition.counts.*kCountFields[i].member,
                     with("result", std::string(kCountFields[i].name)));
  }
  // Only the sidecar that reads a partition reports it, so that a sum over sidecars is right.
  if (partition.state == PartitionState::kElsewhere) return;
  families.Gauge("position", "The offset before which all is in the store.", partition.position,
                 where);
  families.Gauge("lag", "Offsets that are not applied yet.", partition.lag, where);
  families.Gauge("lag_seconds", "The age of the oldest record that is not applied.",
                 partition.lag_seconds, where);
  families.Gauge("gap", "Offsets that --accept-gap crossed.", partition.gap, where);
  if (!partition.hold) return;
  const auto cause = Numbered<v1::FailureCause>(partition.hold->fault.cause);
  families.Gauge("held", "1 for a partition that is held.", 1,
                 with("cause", Word(v1::FailureCause_Name(cause), "FAILURE_CAUSE_")));
}

void AddSink(const SinkStatus& status, Families& families) {
  families.Gauge("ready", "Whether the store has all that was there at the start.", status.ready);
  for (int state = v1::SINK_STATE_STARTING; state <= v1::SinkState_MAX; ++state) {
    families.Gauge("state", "1 for the state that the sink is in.",
                   state == Numbered<v1::SinkState>(status.state),
                   {{"state", Word(v1::SinkState_Name(state), "SINK_STATE_")}});
  }
  families.Gauge("warnings", "Warnings in the status.", status.warnings.size());
  families.Counter("holds_total", "Holds that have begun.", status.holds);
  families.Counter("store_retries_total", "Calls whose deltas were sent again.",
                   status.store.retries);
  families.Counter("store_rewinds_total", "Times that the store had lost a partition's data.",
                   status.store.rewinds);
  if (!status.store.report) return;
  for (const auto& [element, count] : {std::pair("node", status.store.report->node_count),
                                       std::pair("edge", status.store.report->edge_count)}) {
    if (!count) continue;
    families.Gauge("store_elements", "Elements in the store, if it counts them.", *count,
                   {{"element", element}});
  }
}

}  // namespace

struct Metrics::Calls {
  explicit Calls(const std::string& sink_name) : sink{{"sink", sink_name}} {}

  prometheus::Histogram& Histogram(const std::string& name, const std::string& help,
                                   const prometheus::Histogram::BucketBoundaries& bounds) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add(sink, bounds);
  }

  const prometheus::Labels sink;
  prometheus::Registry registry;
  prometheus::Histogram& rows =
      Histogram("graphsink_batch_rows", "Rows in a batch.", Powers(1, 4, 10));
  prometheus::Histogram& bytes =
      Histogram("graphsink_batch_bytes", "The size of a batch, at most.", Powers(256, 4, 9));
  prometheus::Histogram& seconds = Histogram("graphsink_store_call_duration_seconds",
                                             "How long ApplyDelta takes.", Powers(0.00025, 2, 18));
  prometheus::Family<prometheus::Counter>& codes = prometheus::BuildCounter()
                                                       .Name("graphsink_store_calls_total")
                                                       .Help("ApplyDelta calls, by how they ended.")
                                                       .Labels(sink)
                                                       .Register(registry);
};

Metrics::Metrics(const std::string& sink_name)
    : sink_name_(sink_name), calls_(std::make_unique<Calls>(sink_name)) {}

Metrics::~Metrics() = default;

void Metrics::Observe(const CallSample& call) {
  calls_->rows.Observe(static_cast<double>(call.rows));
  calls_->bytes.Observe(static_cast<double>(call.bytes));
  calls_->seconds.Observe(std::chrono::duration<double>(call.took).count());
  calls_->codes.Add({{"code", absl::StatusCodeToString(call.code)}}).Increment();
}

std::string Metrics::Text(const SinkStatus& status) {
  Families families(sink_name_);
  AddSink(status, families);
  for (const PartitionStatus& partition : status.partitions) AddPartition(partition, families);
  std::ranges::move(calls_->registry.Collect(), std::back_inserter(families.all));
  return prometheus::TextSerializer().Serialize(families.all);
}

}  // namespace graphsink
