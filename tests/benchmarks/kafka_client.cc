#include "kafka_client.h"

#include "absl/log/check.h"

namespace graphsink::bench {

rd_kafka_conf_t* NewKafkaConfig(KafkaSettings settings) {
  rd_kafka_conf_t* config = rd_kafka_conf_new();
  char error[512];
  for (const auto& [name, value] : settings) {
    QCHECK(rd_kafka_conf_set(config, name, value, error, sizeof error) == RD_KAFKA_CONF_OK)
        << error;
  }
  return config;
}

KafkaClient NewKafkaClient(rd_kafka_type_t type, rd_kafka_conf_t* config) {
  char error[512];
  KafkaClient client(rd_kafka_new(type, config, error, sizeof error), rd_kafka_destroy);
  QCHECK(client != nullptr) << error;
  return client;
}

void CheckKafka(rd_kafka_resp_err_t error, const char* action) {
  QCHECK(error == RD_KAFKA_RESP_ERR_NO_ERROR)
      << "cannot " << action << ": " << rd_kafka_err2str(error);
}

}  // namespace graphsink::bench
