#include "cli/security_flags.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "cli/config.h"
#include "delta/printable.h"
#include "rpc/guard.h"
#include "security/credentials.h"

namespace graphsink::cli {
namespace {

using security::File;

struct Flags {
  File certificate;
  File key;
  File ca;
  File token;
  bool serves = false;
  mode_t socket_mode = rpc::Address().socket_mode;
  // Opened once, since a pipe can be read only once.
  std::shared_ptr<const security::Credentials> credentials;
};

template <typename T>
T Checked(absl::StatusOr<T> result) {
  if (!result.ok()) throw CLI::ValidationError(std::string(result.status().message()));
  return *std::move(result);
}

void Need(const File& given, const File& needed) {
  if (given.path.empty() || !needed.path.empty()) return;
  throw CLI::ValidationError(
      absl::StrCat(given.flag, " needs ", needed.flag, ", which turns TLS on"));
}

security::Credentials Open(const Flags& flags) {
  if (flags.serves) {
    Need(flags.ca, flags.certificate);
  } else {
    Need(flags.certificate, flags.ca);
  }
  return {.tls = Checked(security::Tls::Open(flags.certificate, flags.key, flags.ca)),
          .token = flags.token.path.empty() ? nullptr : Checked(security::OpenToken(flags.token))};
}

mode_t ParseMode(const std::string& text) {
  mode_t mode = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, mode, /*base=*/8);
  if (error != std::errc() || stop != end || mode > 0777 || (mode & 0600) != 0600) {
    throw CLI::ValidationError("--socket-mode", Quoted(text) + " is not a mode such as 600 or 660");
  }
  return mode;
}

// `peer` is who is at the other end.
Secure Add(CLI::App& app, Flags names, const std::string& peer) {
  const auto flags = std::make_shared<Flags>(std::move(names));
  const auto place = [](CLI::Option* option, const char* type) {
    option->type_name(type)->group("Security")->envname(VariableOf(option->get_single_name()));
  };
  const auto add = [&](File& file, const std::string& help) {
    place(app.add_option(file.flag, file.path, help), "PATH");
  };
  const bool serves = flags->serves;
  add(flags->certificate, "The certificate to show " + peer + (serves ? "; turns TLS on" : ""));
  add(flags->key, "Its key");
  add(flags->ca, serves ? "Admit callers with a certificate from this CA"
                        : "The CA of " + peer + "; turns TLS on");
  add(flags->token, serves ? "Admit callers with this token" : "The token to send " + peer);
  if (serves) {
    const auto set = [flags](const std::string& text) { flags->socket_mode = ParseMode(text); };
    place(app.add_option_function<std::string>(
              "--socket-mode", set, "Who may use a Unix socket; 660 adds the group [600]"),
          "OCTAL");
  }
  return [flags](rpc::Address& address) {
    address.socket_mode = flags->socket_mode;
    if (!address.socket_path.empty()) return;
    if (!flags->credentials) {
      flags->credentials = std::make_shared<security::Credentials>(Open(*flags));
    }
    address.credentials = flags->credentials;
  };
}

}  // namespace

Secure AddSidecarServerSecurity(CLI::App& app) {
  return Add(app, {{"--tls-cert"}, {"--tls-key"}, {"--tls-client-ca"}, {"--token-file"}, true},
             "at --listen and --http");
}

Secure AddSidecarClientSecurity(CLI::App& app) {
  return Add(app, {{"--client-cert"}, {"--client-key"}, {"--client-ca"}, {"--token-file"}},
             "the sidecar");
}

Secure AddStoreServerSecurity(CLI::App& app) {
  const Secure secure = Add(
      app, {{"--serve-cert"}, {"--serve-key"}, {"--serve-client-ca"}, {"--store-token-file"}, true},
      "callers");
  return [secure](rpc::Address& address) {
    secure(address);
    if (address.IsLocal() || rpc::Guard(address).Authenticates()) return;
    throw CLI::ValidationError(absl::StrCat(
        Quoted(address.text), " is not loopback, so anyone could write to the store; set ",
        "GRAPHSINK_STORE_TOKEN_FILE or GRAPHSINK_SERVE_CLIENT_CA"));
  };
}

Secure AddStoreClientSecurity(CLI::App& app) {
  return Add(app, {{"--store-cert"}, {"--store-key"}, {"--store-ca"}, {"--store-token-file"}},
             "the store or consumer");
}

}  // namespace graphsink::cli
