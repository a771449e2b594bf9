#include "rpc/address.h"

#include <sys/un.h>

#include <cstdint>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "delta/printable.h"

namespace graphsink::rpc {

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  std::string_view path = text;
  if (absl::ConsumePrefix(&path, "unix:") && !path.empty()) {
    if (path.starts_with("///")) path.remove_prefix(2);
    if (path.size() >= sizeof(sockaddr_un::sun_path)) {
      return absl::InvalidArgumentError(absl::StrCat("the socket path ", Quoted(path),
                                                     " is too long; keep it under ",
                                                     sizeof(sockaddr_un::sun_path), " bytes"));
    }
    return Address{.socket_path = std::string(path), .text = absl::StrCat("unix:", path)};
  }
  const size_t colon = text.rfind(':');
  const std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  uint32_t port = 0;
  if (colon == std::string_view::npos || !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port > UINT16_MAX || host.find_first_of(bracketed ? "/ @" : "/ @:") != std::string::npos) {
    // What comes before an @ is likely to be a password.
    const size_t at = text.rfind('@');
    const std::string shown =
        at == std::string_view::npos ? std::string(text) : absl::StrCat("...", text.substr(at));
    return absl::InvalidArgumentError(
        absl::StrCat(Quoted(shown), " is not an address; give unix:PATH or HOST:PORT"));
  }
  return Address{.text = absl::StrCat(host.empty() ? "127.0.0.1" : host, ":", port)};
}

std::string Address::host() const {
  const std::string_view written = std::string_view(text).substr(0, text.rfind(':'));
  return std::string(absl::StripSuffix(absl::StripPrefix(written, "["), "]"));
}

int Address::port() const { return std::stoi(text.substr(text.rfind(':') + 1)); }

std::string Address::WithPort(int port) const {
  return absl::StrCat(text.substr(0, text.rfind(':') + 1), port);
}

std::string Address::Target() const {
  if (socket_path.empty()) return text;
  return absl::StrReplaceAll(
      text, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}, {" ", "%20"}, {"unix://", "unix:/"}});
}

}  // namespace graphsink::rpc
