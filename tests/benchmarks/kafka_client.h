// librdkafka handles for the benchmark's programs. These share no code with the sidecar, so that a
// change to it cannot move its own baseline.
#pragma once

#include <librdkafka/rdkafka.h>

#include <initializer_list>
#include <memory>
#include <utility>

namespace graphsink::bench {

using KafkaClient = std::unique_ptr<rd_kafka_t, decltype(&rd_kafka_destroy)>;
using KafkaSettings = std::initializer_list<std::pair<const char*, const char*>>;

// Exits the program if librdkafka refuses a setting.
rd_kafka_conf_t* NewKafkaConfig(KafkaSettings settings);

// Takes ownership of `config`. Exits the program on failure.
KafkaClient NewKafkaClient(rd_kafka_type_t type, rd_kafka_conf_t* config);

// Exits the program if `error` is one.
void CheckKafka(rd_kafka_resp_err_t error, const char* action);

}  // namespace graphsink::bench
