#include "rpc/server.h"

#include <fcntl.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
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
#include "rpc/certificates.h"
#include "rpc/guarded_service.h"
#include "rpc/health.h"
#include "rpc/message_limits.h"
#include "security/credentials.h"

namespace graphsink::rpc {
namespace {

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
  if (const absl::Status claim =
          tcp ? absl::OkStatus() : self->ClaimSocket(address.socket_path, address.socket_mode);
      !claim.ok()) {
    return absl::UnavailableError(absl::StrCat(cannot, claim.message()));
  }

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  std::shared_ptr<grpc::ServerCredentials> transport = grpc::InsecureServerCredentials();
  if (address.credentials && address.credentials->tls.identity) {
    self->certificates_ = std::make_unique<Certificates>(address.credentials->tls);
    transport = self->certificates_->ForServer();
  }
  builder.AddListeningPort(address.Target(), transport, &port);
  builder.SetMaxReceiveMessageSize(kMostMessageBytes);
  // A request is received whole before a handler can refuse it. Near this much, gRPC slows the
  // senders down, and past it ends calls with RESOURCE_EXHAUSTED.
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(size_t{2} * kMostMessageBytes));
  // Otherwise two servers share a port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  services.push_back(NewHealthService(std::move(ready)));
  for (Service& service : services) {
    self->services_.push_back(Guarded(std::move(service), Guard(address)));
    builder.RegisterService(self->services_.back().get());
  }

  // The socket has its mode from the moment that it exists.
  const mode_t mask = umask(~address.socket_mode & ACCESSPERMS);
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
absl::Status Server::ClaimSocket(const std::string& path, mode_t mode) {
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
  // This fails only on a file that another user left, who has then given us the right to it.
  fchmod(lock_, mode);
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
