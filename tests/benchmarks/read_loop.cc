// The limit for any sink built on librdkafka: a consumer a core reads a topic to its end, checks
// the CRCs and drops the records unread.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <future>
#include <iostream>
#include <thread>
#include <vector>

#include "kafka_client.h"

namespace graphsink::bench {
namespace {

struct Progress {
  int64_t records = 0;
  int unfinished_partitions = 0;
};

KafkaClient NewConsumer(const char* brokers) {
  rd_kafka_conf_t* config = NewKafkaConfig({
      {"bootstrap.servers", brokers},
      {"check.crcs", "true"},
      {"isolation.level", "read_committed"},
      {"enable.partition.eof", "true"},
      {"auto.offset.reset", "error"},
      {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},
      {"enable.metrics.push", "false"},
      // By default a full queue stops fetching for a second, and a finished partition for half.
      {"fetch.queue.backoff.ms", "1"},
      {"fetch.wait.max.ms", "25"},
      // A tenth of the default, which is a little faster and takes less memory.
      {"queued.min.messages", "10000"},
  });
  return NewKafkaClient(RD_KAFKA_CONSUMER, config);
}

int CountPartitions(rd_kafka_t* consumer, rd_kafka_topic_t* topic) {
  const rd_kafka_metadata_t* metadata = nullptr;
  CheckKafka(rd_kafka_metadata(consumer, 0, topic, &metadata, 10'000), "reach Kafka");
  CheckKafka(metadata->topics[0].err, "find the topic");
  const int partitions = metadata->topics[0].partition_cnt;
  rd_kafka_metadata_destroy(metadata);
  return partitions;
}

void Count(rd_kafka_message_t* message, void* opaque) {
  Progress& progress = *static_cast<Progress*>(opaque);
  if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    ++progress.records;
  } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    --progress.unfinished_partitions;
  } else {
    CheckKafka(message->err, "read");
  }
}

// Reads every `readers`-th partition, and returns the number of records. Nothing is closed, because
// the clock runs until all readers return and the process then exits.
int64_t Read(const char* brokers, const char* topic_name, int reader, int readers) {
  rd_kafka_t* consumer = NewConsumer(brokers).release();
  rd_kafka_topic_t* topic = rd_kafka_topic_new(consumer, topic_name, nullptr);
  rd_kafka_queue_t* queue = rd_kafka_queue_new(consumer);
  Progress progress;
  const int partitions = CountPartitions(consumer, topic);
  for (int partition = reader; partition < partitions; partition += readers) {
    if (rd_kafka_consume_start_queue(topic, partition, 0, queue) != 0) {
      CheckKafka(rd_kafka_last_error(), "start reading");
    }
    ++progress.unfinished_partitions;
  }
  while (progress.unfinished_partitions > 0) {
    rd_kafka_consume_callback_queue(queue, 100, Count, &progress);
  }
  return progress.records;
}

}  // namespace
}  // namespace graphsink::bench

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: read-loop BROKERS TOPIC\n";
    return 2;
  }
  const int readers = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  std::vector<std::future<int64_t>> counts;
  counts.reserve(readers);
  for (int reader = 0; reader < readers; ++reader) {
    counts.push_back(
        std::async(std::launch::async, graphsink::bench::Read, argv[1], argv[2], reader, readers));
  }
  int64_t records = 0;
  for (auto& count : counts) records += count.get();
  std::cerr << "done: " << records << " records\n";
  std::_Exit(0);  // librdkafka's threads still run, so static destructors must not.
}
