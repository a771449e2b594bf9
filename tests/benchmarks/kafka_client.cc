#include "kafka_client.h"

#include <array>

#include "absl/log/check.h"

namespace graphsink::bench {

rd_kafka_conf_t* NewKafkaConfig(KafkaSettings settings) {
  rd_kafka_conf_t* config = rd_kafka_conf_new();
  std::array<char, 512> error{};
  for (const auto& [name, value] : settings) {
    QCHECK(rd_kafka_conf_set(config, name, value, error.data(), error.size()) == RD_KAFKA_CONF_OK)
        << error.data();
  }
  return config;
}

KafkaClient NewKafkaClient(rd_kafka_type_t type, rd_kafka_conf_t* config) {
  std::array<char, 512> error{};
  KafkaClient client(rd_kafka_new(type, config, error.data(), error.size()), rd_kafka_destroy);
  QCHECK(client != nullptr) << error.data();
  return client;
}

void CheckKafka(rd_kafka_resp_err_t error, const char* action) {
  QCHECK(error == RD_KAFKA_RESP_ERR_NO_ERROR)
      << "cannot " << action << ": " << rd_kafka_err2str(error);
}

}  // namespace graphsink::bench
