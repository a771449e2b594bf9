#include "rpc/server.h"

#include <fcntl.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"
#include "rpc/health.h"

namespace graphsink::rpc {
namespace {

constexpr int kMostRequestBytes = 64 << 20;

bool SomeoneListensAt(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(static_cast<char*>(address.sun_path), sizeof(address.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool answered =
      connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0 ||
      errno == EAGAIN;
  close(probe);
  return answered;
}

}  // namespace

Server::Server() = default;

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Address& address,
                                                      std::vector<Service> services,
                                                      std::function<bool()> ready) {
  std::unique_ptr<Server> self(new Server());
  const std::string cannot = absl::StrCat("cannot listen on ", Printable(address.text), ": ");
  const bool tcp = address.socket_path.empty();
  if (const absl::Status claim = tcp ? absl::OkStatus() : self->ClaimSocket(address.socket_path);
      !claim.ok()) {
    return absl::UnavailableError(absl::StrCat(cannot, claim.message()));
  }

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address.Target(), grpc::InsecureServerCredentials(), &port);
  builder.SetMaxReceiveMessageSize(kMostRequestBytes);
  // Otherwise two servers share a port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  self->services_ = std::move(services);
  self->services_.push_back(NewHealthService(std::move(ready)));
  for (const Service& service : self->services_) builder.RegisterService(service.get());

  // The socket is private from the moment that it exists.
  const mode_t mask = umask(S_IRWXG | S_IRWXO);
  self->server_ = builder.BuildAndStart();
  umask(mask);
  if (!self->server_) {
    return absl::UnavailableError(absl::StrCat(
        cannot, "it is in use, or is not this machine's; choose another with --listen"));
  }
  self->address_ = tcp ? address.WithPort(port) : address.text;
  return self;
}

// gRPC would take over the path of a live server.
absl::Status Server::ClaimSocket(const std::string& path) {
  std::error_code absent;
  if (std::filesystem::exists(path, absent) && !std::filesystem::is_socket(path, absent)) {
    return absl::AlreadyExistsError("that path is not a socket; choose another with --listen");
  }
  const std::string lock_path = path + ".lock";
  lock_ = open(lock_path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  if (lock_ < 0) return absl::ErrnoToStatus(errno, "its folder must exist and be writable");
  if (flock(lock_, LOCK_EX | LOCK_NB) == 0) lock_path_ = lock_path;
  if (lock_path_.empty() || SomeoneListensAt(path)) {
    return absl::AlreadyExistsError("it is in use; stop that server, or choose another --listen");
  }
  return absl::OkStatus();
}

Server::~Server() {
  using namespace std::chrono_literals;
  if (server_) server_->Shutdown(std::chrono::system_clock::now() + 200ms);
  server_.reset();
  if (!lock_path_.empty()) unlink(lock_path_.c_str());
  if (lock_ >= 0) close(lock_);
}

}  // namespace graphsink::rpc
