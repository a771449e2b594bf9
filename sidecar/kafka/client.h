#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "kafka/connections.h"
#include "kafka/offsets.h"
#include "kafka/options.h"
#include "security/ticker.h"

// What this folder's wrappers share. Nothing outside it includes librdkafka.
namespace graphsink::kafka {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { Destroy(object); }
};

template <typename T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using Topic = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Error = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

struct Conf : Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> {
  std::shared_ptr<Credentials> credentials;
  std::string brokers;
};

// The settings of every client, then `defaults`, then the user's.
absl::StatusOr<Conf> Configure(const Options& options, const Settings& defaults);

PartitionList ListOf(const GroupOffsets& offsets);

// One librdkafka handle.
class Client {
 public:
  // Callbacks find `owner` with OwnerOf.
  static absl::StatusOr<std::unique_ptr<Client>> Create(rd_kafka_type_t type,
                                                        absl::StatusOr<Conf> conf,
                                                        void* owner = nullptr);
  ~Client();

  template <typename T>
  static T& OwnerOf(const rd_kafka_t* handle) {
    return *static_cast<T*>(static_cast<Client*>(rd_kafka_opaque(handle))->owner_);
  }

  [[nodiscard]] rd_kafka_t* get() const { return handle_; }
  [[nodiscard]] const std::string& brokers() const { return brokers_; }
  [[nodiscard]] const Connections& connections() const { return connections_; }

  // Asks about the brokers and `topic`, or with none the topics in use. Null if no answer comes.
  Metadata AskMetadata(rd_kafka_topic_t* topic, int timeout_ms);

  // Why a connection last failed. librdkafka says so only in its log. Empty after ForgetFailure.
  std::string LastFailure();
  void ForgetFailure();

 private:
  Client(void* owner, const Conf& conf)
      : owner_(owner), credentials_(conf.credentials), brokers_(conf.brokers) {}
  // Gives the handle a password or a token that has changed, for its next login.
  absl::Status RefreshLogin();
  void BootstrapIfCutOff();
  static rd_kafka_resp_err_t OnNew(rd_kafka_t* handle, const rd_kafka_conf_t* conf, void* self,
                                   char* error, size_t error_size);
  static rd_kafka_resp_err_t OnBrokerState(rd_kafka_t* handle, int32_t broker_id,
                                           const char* protocol, const char* host, int port,
                                           const char* state, void* self);
  static void Log(const rd_kafka_t* handle, int level, const char* facility, const char* raw);

  void* const owner_;
  const std::shared_ptr<Credentials> credentials_;
  const std::string brokers_;
  Connections connections_;
  rd_kafka_t* handle_ = nullptr;
  // What RefreshLogin last gave.
  std::pair<std::string, std::string> user_and_password_;
  std::string token_;
  std::optional<security::Ticker> ticker_;
  std::mutex mutex_;
  std::string last_failure_;  // Guarded by mutex_.
};

}  // namespace graphsink::kafka
