#include "kafka/client.h"

#include <sys/socket.h>
#include <syslog.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "core/backoff.h"
#include "delta/printable.h"
#include "kafka/credentials.h"
#include "kafka/tls_hook.h"

namespace graphsink::kafka {
namespace {

using ErrorText = std::array<char, 512>;

constexpr const char* kInterceptor = "graphsink-connections";

absl::Status Refused(Credentials& credentials, const ErrorText& error,
                     std::string_view advice = "") {
  return absl::InvalidArgumentError(
      absl::StrCat("--kafka: ", Printable(credentials.Redact(error.data())), advice));
}

// librdkafka drops its backoff while a request waits for one broker, and tries a dead one thousands
// of times a second. This runs on that broker's own thread, so it holds up nothing else.
int OpenSocketInTurn(int domain, int type, int protocol, void* /*client*/) {
  constexpr std::chrono::milliseconds kGap(100);
  constexpr int kAtOnce = 4;
  thread_local Instant turn;
  turn = std::max(turn, Clock::now() - kAtOnce * kGap) + kGap;
  std::this_thread::sleep_until(turn);
  return socket(domain, type | SOCK_CLOEXEC, protocol);
}

absl::Status SetToken(rd_kafka_t* handle, const std::string& token, Credentials& credentials) {
  const std::vector<std::string> words = absl::StrSplit(
      credentials.Value("sasl.oauthbearer.extensions"), absl::ByAnyChar(",="), absl::SkipEmpty());
  std::vector<const char*> extensions;
  extensions.reserve(words.size());
  for (const std::string& word : words) extensions.push_back(word.c_str());
  // Whoever writes the file renews the token, and the broker judges its age.
  const int64_t expiry_ms = absl::ToUnixMillis(absl::Now() + absl::Hours(24 * 365 * 10));
  ErrorText error{};
  if (rd_kafka_oauthbearer_set_token(handle, token.c_str(), expiry_ms, "graphsink",
                                     extensions.data(), extensions.size(), error.data(),
                                     error.size()) == 0) {
    return absl::OkStatus();
  }
  return Refused(credentials, error);
}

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
  if (absl::Status status = options.credentials->Open(options); !status.ok()) return status;
  const Settings users = options.credentials->Resolve(options.settings);
  Conf conf{{}, options.credentials, options.brokers};
  conf.reset(rd_kafka_conf_new());
  for (const Settings* settings : {&common, &defaults, &users}) {
    for (const auto& [key, value] : *settings) {
      ErrorText error{};
      const rd_kafka_conf_res_t result =
          rd_kafka_conf_set(conf.get(), key.c_str(), value.c_str(), error.data(), error.size());
      if (result == RD_KAFKA_CONF_OK) continue;
      return Refused(*conf.credentials, error, "; see librdkafka's CONFIGURATION.md");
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
  std::unique_ptr<Client> client(new Client(owner, *conf));
  Credentials& credentials = *conf->credentials;
  rd_kafka_conf_set_opaque(conf->get(), client.get());
  rd_kafka_conf_set_log_cb(conf->get(), Log);
  rd_kafka_conf_set_socket_cb(conf->get(), OpenSocketInTurn);
  rd_kafka_conf_interceptor_add_on_new(conf->get(), kInterceptor, OnNew, client.get());
  ErrorText error{};
  const TlsHook hook(credentials.tls());
  client->handle_ = rd_kafka_new(type, conf->get(), error.data(), error.size());
  if (client->handle_ == nullptr) return Refused(credentials, error);
  std::ignore = conf->release();  // The handle owns it now.
  if (hook.missed()) {
    return absl::InternalError("TLS to Kafka needs a librdkafka that shares graphsink's OpenSSL");
  }
  if (absl::Status status = client->RefreshLogin(); !status.ok()) return status;
  client->ticker_.emplace([self = client.get()] {
    const absl::Status status = self->RefreshLogin();
    LOG_IF(ERROR, !status.ok()) << status.message();
    self->BootstrapIfCutOff();
  });
  return client;
}

// A broker that is stopping can answer that the cluster has none. librdkafka then forgets every
// address, and never connects again. It keeps each list that it is given, so they get rarer.
void Client::BootstrapIfCutOff() {
  if (connections_.TickAndCheckIfDue()) rd_kafka_brokers_add(handle_, brokers_.c_str());
}

rd_kafka_resp_err_t Client::OnNew(rd_kafka_t* handle, const rd_kafka_conf_t* /*conf*/, void* self,
                                  char* /*error*/, size_t /*error_size*/) {
  return rd_kafka_interceptor_add_on_broker_state_change(handle, kInterceptor, OnBrokerState, self);
}

rd_kafka_resp_err_t Client::OnBrokerState(rd_kafka_t* /*handle*/, int32_t broker_id,
                                          const char* /*protocol*/, const char* /*host*/,
                                          int /*port*/, const char* state, void* self) {
  Connections& connections = static_cast<Client*>(self)->connections_;
  if (std::string_view(state) == "UP") connections.OnUp(broker_id);
  if (std::string_view(state) == "DOWN") connections.OnDown(broker_id);
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

absl::Status Client::RefreshLogin() {
  std::pair login(credentials_->Value("sasl.username"), credentials_->Value("sasl.password"));
  if (std::exchange(user_and_password_, login) != login) {
    const Error ignored(
        rd_kafka_sasl_set_credentials(handle_, login.first.c_str(), login.second.c_str()));
  }
  const std::string token = credentials_->Value(kTokenSetting);
  if (std::exchange(token_, token) == token) return absl::OkStatus();
  return SetToken(handle_, token, *credentials_);
}

Client::~Client() {
  ticker_.reset();
  if (handle_ != nullptr) rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

void Client::Log(const rd_kafka_t* handle, int level, const char* facility, const char* raw) {
  auto& client = *static_cast<Client*>(rd_kafka_opaque(handle));
  const std::string text = client.credentials_->Redact(raw);
  const std::string_view kind = facility;
  if (level == LOG_DEBUG) {
    // These come only with `--kafka debug=...`.
    LOG(INFO) << "librdkafka: " << kind << ": " << Printable(text);
  } else if ((kind == "FAIL" || kind == "OIDC") && level <= LOG_WARNING) {
    // Without the timings at its end, one failure always reads the same.
    const std::scoped_lock lock(client.mutex_);
    client.last_failure_ = Printable(text.substr(0, text.rfind(" (after ")));
  } else if (level <= LOG_WARNING && kind != "ERROR" && kind != "CONFWARN" && kind != "OFFSET") {
    // Those left out repeat what the status says, or are about one list of settings serving all.
    LOG_EVERY_N_SEC(WARNING, 60) << "librdkafka: " << Printable(text);
  }
}

Metadata Client::AskMetadata(rd_kafka_topic_t* topic, int timeout_ms) {
  const rd_kafka_metadata_t* answer = nullptr;
  if (rd_kafka_metadata(handle_, 0, topic, &answer, timeout_ms) != 0) return nullptr;
  return Metadata(answer);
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
