#include "kafka/client.h"

#include <syslog.h>

#include <array>
#include <string_view>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink::kafka {
namespace {

using ErrorText = std::array<char, 512>;

}  // namespace

absl::StatusOr<Conf> Configure(const Options& options, const Settings& defaults) {
  const Settings common = {
      {"bootstrap.servers", options.brokers},
      {"client.id", "graphsink"},
      {"log.thread.name", "false"},
      {"enable.metrics.push", "false"},
      {"socket.nagle.disable", "true"},
      {"socket.keepalive.enable", "true"},
      // Half of this can pass before a new client's first fetch.
      {"reconnect.backoff.ms", "20"},
      {"reconnect.backoff.max.ms", "1000"},
      {"allow.auto.create.topics", "false"},
  };
  Conf conf(rd_kafka_conf_new());
  for (const Settings* settings : {&common, &defaults, &options.settings}) {
    for (const auto& [key, value] : *settings) {
      ErrorText error{};
      const rd_kafka_conf_res_t result =
          rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), error.data(), error.size());
      if (result == RD_KAFKA_CONF_OK) continue;
      // librdkafka quotes a value only if it is a number or one of a list, so never a secret.
      return absl::InvalidArgumentError(absl::StrCat("--kafka: ", Printable(error.data()),
                                                     "; see librdkafka's CONFIGURATION.md"));
    }
  }
  return conf;
}

PartitionList ListOf(const GroupOffsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(0));
  for (const auto& [id, committed] : offsets) {
    auto& entry = *rd_kafka_topic_partition_list_add(list.get(), id.source.c_str(), id.number);
    entry.offset = committed.offset;
    if (committed.note.empty()) continue;
    // The list frees it.
    entry.metadata = rd_kafka_mem_malloc(nullptr, committed.note.size());
    entry.metadata_size =
        committed.note.copy(static_cast<char*>(entry.metadata), std::string::npos);
  }
  return list;
}

absl::StatusOr<std::unique_ptr<Client>> Client::Create(rd_kafka_type_t type,
                                                       absl::StatusOr<Conf> conf, void* owner) {
  if (!conf.ok()) return conf.status();
  std::unique_ptr<Client> client(new Client(owner));
  rd_kafka_conf_set_opaque(conf->get(), client.get());
  rd_kafka_conf_set_log_cb(conf->get(), Log);
  ErrorText error{};
  client->handle_ = rd_kafka_new(type, conf->get(), error.data(), error.size());
  if (client->handle_ == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat("--kafka: ", Printable(error.data())));
  }
  std::ignore = conf->release();  // The handle owns it now.
  return client;
}

Client::~Client() {
  if (handle_ != nullptr) rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

void Client::Log(const rd_kafka_t* handle, int level, const char* facility, const char* text) {
  const std::string_view kind = facility;
  if (level == LOG_DEBUG) {
    // These come only with `--kafka debug=...`.
    LOG(INFO) << "librdkafka: " << kind << ": " << Printable(text);
  } else if (kind == "FAIL" && level <= LOG_WARNING) {
    // Without the timings at its end, one failure always reads the same.
    const std::string_view failure = text;
    auto& client = *static_cast<Client*>(rd_kafka_opaque(handle));
    const std::scoped_lock lock(client.mutex_);
    client.last_failure_ = Printable(failure.substr(0, failure.rfind(" (after ")));
  } else if (level <= LOG_WARNING && kind != "ERROR" && kind != "CONFWARN" && kind != "OFFSET") {
    // Those left out repeat what the status says, or are about one list of settings serving all.
    LOG_EVERY_N_SEC(WARNING, 60) << "librdkafka: " << Printable(text);
  }
}

std::string Client::LastFailure() {
  const std::scoped_lock lock(mutex_);
  return last_failure_;
}

void Client::ForgetFailure() {
  const std::scoped_lock lock(mutex_);
  last_failure_.clear();
}

}  // namespace graphsink::kafka
