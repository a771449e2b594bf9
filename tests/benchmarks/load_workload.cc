// Writes a workload to an existing Kafka topic, or to a JSON Lines file.

#include <cstdint>
#include <fstream>
#include <random>
#include <string>
#include <string_view>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "kafka_client.h"
#include "workloads.h"

ABSL_FLAG(std::string, workload, "carts", "carts, hot, hubs, wide or enrollments");
ABSL_FLAG(uint64_t, deltas, 100'000, "how many to write");
ABSL_FLAG(uint64_t, seed, 1, "the same seed gives the same deltas");
ABSL_FLAG(std::string, file, "", "the JSON Lines file to write");
ABSL_FLAG(std::string, brokers, "127.0.0.1:9092", "where Kafka is");
ABSL_FLAG(std::string, topic, "", "the topic to write to");
ABSL_FLAG(std::string, compression, "none", "the producer's compression.type");

namespace graphsink::bench {
namespace {

void WriteFile(const Workload& next, uint64_t deltas, const std::string& path) {
  std::ofstream file(path);
  for (uint64_t i = 0; i < deltas && file; ++i) file << next().value << '\n';
  file.close();
  QCHECK(file) << "cannot write " << path;
}

// Real event ids do not compress, so ours must not.
std::string RandomUuid(std::mt19937_64& random) {
  const uint64_t high = random();
  const uint64_t low = random();
  return absl::StrFormat("%08x-%04x-4%03x-8%03x-%012x", high >> 32, (high >> 16) & 0xffff,
                         high & 0xfff, low >> 52, low & 0xffff'ffff'ffff);
}

rd_kafka_headers_t* CloudEventsHeaders(std::string_view id, std::string_view subject) {
  rd_kafka_headers_t* headers = rd_kafka_headers_new(5);
  const auto add = [headers](const char* name, std::string_view value) {
    rd_kafka_header_add(headers, name, -1, value.data(), std::ssize(value));
  };
  add("ce-specversion", "1.0");
  add("ce-id", id);
  add("ce-type", "ankka.graph-delta.v1");
  add("ce-subject", subject);
  add("content-type", "application/json");
  return headers;
}

KafkaClient NewProducer(const std::string& brokers, const std::string& compression) {
  rd_kafka_conf_t* config = NewKafkaConfig({
      {"bootstrap.servers", brokers.c_str()},
      {"compression.type", compression.c_str()},
      {"partitioner", "murmur2_random"},  // As Java's producer.
      {"enable.idempotence", "true"},
      // The linger is long enough for batches to fill, so the log's shape does not depend on how
      // fast this machine is.
      {"batch.size", "262144"},
      {"linger.ms", "200"},
      {"queue.buffering.max.kbytes", "131072"},
      {"message.timeout.ms", "60000"},
      {"delivery.report.only.error", "true"},
      {"enable.metrics.push", "false"},
  });
  rd_kafka_conf_set_dr_msg_cb(config, [](rd_kafka_t*, const rd_kafka_message_t* message, void*) {
    CheckKafka(message->err, "deliver a record");
  });
  return NewKafkaClient(RD_KAFKA_PRODUCER, config);
}

void WriteTopic(const Workload& next, uint64_t deltas, const std::string& topic) {
  const KafkaClient producer =
      NewProducer(absl::GetFlag(FLAGS_brokers), absl::GetFlag(FLAGS_compression));
  std::mt19937_64 event_ids(absl::GetFlag(FLAGS_seed));
  for (uint64_t i = 0; i < deltas; ++i) {
    Record record = next();
    // The producer owns the headers once it accepts the record.
    rd_kafka_headers_t* headers = CloudEventsHeaders(RandomUuid(event_ids), record.subject);
    const auto produce = [&] {
      return rd_kafka_producev(producer.get(), RD_KAFKA_V_TOPIC(topic.c_str()),
                               RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                               RD_KAFKA_V_KEY(record.key.data(), record.key.size()),
                               RD_KAFKA_V_VALUE(record.value.data(), record.value.size()),
                               RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
    };
    rd_kafka_resp_err_t error;
    while ((error = produce()) == RD_KAFKA_RESP_ERR__QUEUE_FULL) rd_kafka_poll(producer.get(), 5);
    CheckKafka(error, "produce");
  }
  CheckKafka(rd_kafka_flush(producer.get(), -1), "flush");
}

}  // namespace
}  // namespace graphsink::bench

int main(int argc, char** argv) {
  absl::SetProgramUsageMessage("Writes a seeded workload of graph deltas to --topic or --file.");
  absl::ParseCommandLine(argc, argv);
  const uint64_t deltas = absl::GetFlag(FLAGS_deltas);
  const std::string file = absl::GetFlag(FLAGS_file);
  const std::string topic = absl::GetFlag(FLAGS_topic);
  QCHECK(file.empty() != topic.empty()) << "give either --file or --topic";
  const auto workload = graphsink::bench::MakeWorkload(absl::GetFlag(FLAGS_workload), deltas,
                                                       absl::GetFlag(FLAGS_seed));
  QCHECK(workload.has_value()) << "--workload must be carts, hot, hubs, wide or enrollments";
  if (topic.empty()) {
    graphsink::bench::WriteFile(*workload, deltas, file);
  } else {
    graphsink::bench::WriteTopic(*workload, deltas, topic);
  }
}
