#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "kafka/options.h"
#include "security/tls.h"
#include "security/watched.h"

namespace graphsink::kafka {

// Not one of librdkafka's settings: the OAUTHBEARER token itself.
inline constexpr const char* kTokenSetting = "sasl.oauthbearer.token";

// The certificates and secrets that a command's clients share. Any thread may call it.
class Credentials {
 public:
  // Opens the files that the options name. Later calls only repeat the first one's answer.
  absl::Status Open(const Options& options);

  // The user's settings as librdkafka should get them: with the secrets as they are now, and
  // without the files that are in tls().
  Settings Resolve(const Settings& given);

  // A setting's value now, from its file if it has one. Empty if it is not set.
  std::string Value(const std::string& key);

  // What each connection must be given, since librdkafka would read its files only once.
  [[nodiscard]] const security::Tls& tls() const { return tls_; }

  // Hides every secret that has been in use.
  std::string Redact(std::string_view text);

 private:
  absl::Status OpenFiles(const Options& options);
  absl::Status OpenTls();
  void Remember(const std::string& key, const std::string& value);

  std::once_flag once_;
  absl::Status opened_;
  std::map<std::string, std::string> plain_;
  std::map<std::string, std::shared_ptr<security::Secret>> files_;
  security::Tls tls_;
  std::set<std::string> withheld_ = {kTokenSetting};

  std::mutex mutex_;
  // Guarded by mutex_. For each setting, its value and the one before, which a connection that is
  // under way may still quote.
  std::map<std::string, std::pair<std::string, std::string>> secrets_;
};

}  // namespace graphsink::kafka
