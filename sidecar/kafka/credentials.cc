#include "kafka/credentials.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "delta/printable.h"

namespace graphsink::kafka {
namespace {

constexpr const char* kCa = "ssl.ca.location";
constexpr const char* kCertificate = "ssl.certificate.location";
constexpr const char* kKey = "ssl.key.location";

bool IsSecret(std::string_view key) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({"password", "passphrase", "secret", "key.pem", "token"});
  return std::ranges::any_of(kEndings, [&](auto ending) { return key.ends_with(ending); });
}

}  // namespace

std::shared_ptr<Credentials> NewCredentials() { return std::make_shared<Credentials>(); }

absl::Status Credentials::Open(const Options& options) {
  std::call_once(once_, [&] { opened_ = OpenFiles(options); });
  return opened_;
}

absl::Status Credentials::OpenFiles(const Options& options) {
  for (const auto& [key, value] : options.settings) plain_[key] = value;
  std::map<std::string, std::string> paths;
  for (const auto& [key, path] : options.secret_files) paths[key] = path;
  for (const auto& [key, path] : paths) {
    const security::File file{.flag = "--kafka-secret " + Printable(key), .path = path};
    auto secret = key == kTokenSetting ? security::OpenToken(file) : security::OpenSecret(file);
    if (!secret.ok()) return secret.status();
    files_[key] = *std::move(secret);
  }
  if (!Value(kTokenSetting).empty() &&
      (!absl::StartsWithIgnoreCase(Value("security.protocol"), "sasl") ||
       (Value("sasl.mechanism") != "OAUTHBEARER" && Value("sasl.mechanisms") != "OAUTHBEARER"))) {
    return absl::InvalidArgumentError(absl::StrCat(
        kTokenSetting, " needs --kafka security.protocol=sasl_ssl and sasl.mechanism=OAUTHBEARER"));
  }
  return absl::EndsWithIgnoreCase(Value("security.protocol"), "ssl") ? OpenTls() : absl::OkStatus();
}

absl::Status Credentials::OpenTls() {
  const auto file = [this](const char* key) {
    return security::File{.flag = absl::StrCat("--kafka ", key), .path = Value(key)};
  };
  security::File certificate = file(kCertificate);
  security::File key = file(kKey);
  security::File ca = file(kCa);
  if (ca.path == "probe" || (ca.path.empty() && Value("ssl.ca.pem").empty())) {
    ca = {.flag = "the system's CA file", .path = security::SystemCaFile()};
    if (!ca.path.empty()) plain_[kCa] = ca.path;
  }
  // The rarer forms are left to librdkafka.
  std::error_code absent;
  if (std::filesystem::is_directory(ca.path, absent) || !Value("ssl.crl.location").empty() ||
      !Value("ssl.ca.pem").empty()) {
    ca.path.clear();
  }
  if (certificate.path.empty() || key.path.empty()) certificate.path = key.path = "";

  auto tls =
      security::Tls::Open(certificate, key, ca, [this] { return Value("ssl.key.password"); });
  if (!tls.ok()) return tls.status();
  tls_ = *std::move(tls);
  if (tls_.trust) withheld_.insert(kCa);
  if (tls_.identity) withheld_.insert({kCertificate, kKey});
  return absl::OkStatus();
}

Settings Credentials::Resolve(const Settings& given) {
  Settings settings;
  const auto add_if_set = [&](const char* key, const std::string& value) {
    if (!value.empty()) settings.emplace_back(key, value);
  };
  add_if_set(kCa, Value(kCa));
  // For the token endpoint. libcurl too looks for CAs only where it was built.
  if (Value("https.ca.pem").empty()) add_if_set("https.ca.location", security::SystemCaFile());
  for (const auto& [key, value] : given) {
    Remember(key, value);
    settings.emplace_back(key, value);
  }
  for (const auto& [key, file] : files_) settings.emplace_back(key, Value(key));
  std::erase_if(settings, [&](const auto& setting) { return withheld_.contains(setting.first); });
  return settings;
}

std::string Credentials::Value(const std::string& key) {
  std::string value;
  if (const auto file = files_.find(key); file != files_.end()) {
    value = *file->second->Get();
  } else if (const auto plain = plain_.find(key); plain != plain_.end()) {
    value = plain->second;
  }
  Remember(key, value);
  return value;
}

void Credentials::Remember(const std::string& key, const std::string& value) {
  // To hide a shorter one would garble ordinary words, and so give it away.
  constexpr size_t kShortest = 6;
  if (value.size() < kShortest || !(IsSecret(key) || files_.contains(key))) return;
  const std::scoped_lock lock(mutex_);
  auto& [now, before] = secrets_[key];
  if (now != value) before = std::exchange(now, value);
}

std::string Credentials::Redact(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<std::string_view, std::string_view>> replacements;
  for (const auto& [key, values] : secrets_) {
    replacements.emplace_back(values.first, "[hidden]");
    replacements.emplace_back(values.second, "[hidden]");
  }
  return absl::StrReplaceAll(text, replacements);
}

}  // namespace graphsink::kafka
