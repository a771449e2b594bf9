#include "service/http_server.h"

#include <httplib.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "delta/delta_json.h"
#include "rpc/guard.h"
#include "security/credentials.h"
#include "service/http_connections.h"
#include "service/push_body.h"

namespace graphsink {
namespace {

using httplib::Request;
using httplib::Response;

constexpr size_t kRequestsAConnection = 10'000;
// A request holds its place in the queue meanwhile.
constexpr Duration kLongestUpload = std::chrono::minutes(1);
constexpr const char* kPushPath = "/v1/records";
// Anyone may get these. Every other request is guarded.
constexpr auto kOpenPaths =
    std::to_array<std::string_view>({"/livez", "/readyz", "/ready", "/metrics"});

int HttpCodeOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return httplib::BadRequest_400;
    case absl::StatusCode::kUnauthenticated:
      return httplib::Unauthorized_401;
    case absl::StatusCode::kPermissionDenied:
      return httplib::Forbidden_403;
    case absl::StatusCode::kFailedPrecondition:
      return httplib::NotFound_404;
    case absl::StatusCode::kOutOfRange:
      return httplib::PayloadTooLarge_413;
    case absl::StatusCode::kResourceExhausted:
      return httplib::TooManyRequests_429;
    case absl::StatusCode::kUnavailable:
      return httplib::ServiceUnavailable_503;
    default:
      return httplib::InternalServerError_500;
  }
}

void Refuse(const absl::Status& status, Response& response) {
  response.status = HttpCodeOf(status);
  if (absl::IsResourceExhausted(status) || absl::IsUnavailable(status)) {
    response.set_header("Retry-After", "1");
  }
  if (absl::IsUnauthenticated(status)) response.set_header("WWW-Authenticate", "Bearer");
  response.set_content(absl::StrCat(R"({"error":)", JsonString(status.message()), "}\n"),
                       "application/json");
}

void AnswerProbe(bool good, std::string_view why_not, Response& response) {
  if (!good) response.status = httplib::ServiceUnavailable_503;
  response.set_content(absl::StrCat(good ? "ok" : why_not, "\n"), "text/plain");
}

absl::StatusOr<std::string> ReadBody(const Request& request, const httplib::ContentReader& reader,
                                     PushIntake::Ticket& ticket) {
  size_t length = 0;
  const bool known = absl::SimpleAtoi(request.get_header_value("Content-Length"), &length);
  absl::Status status = ticket.GrowTo(known ? length : 0);
  if (!status.ok()) return status;
  const Instant deadline = Clock::now() + kLongestUpload;
  std::string body;
  const bool whole = reader([&](const char* data, size_t count) {
    status = ticket.GrowTo(body.size() + count);
    if (Clock::now() > deadline)
      status = absl::UnavailableError("the body took over a minute to come");
    if (status.ok()) body.append(data, count);
    return status.ok();
  });
  if (!status.ok()) return status;
  if (!whole) {
    return absl::InvalidArgumentError(
        "the body was cut short, stopped coming for 5 seconds, or is compressed");
  }
  return body;
}

absl::StatusOr<int64_t> Push(PushIntake* pushes, const Request& request,
                             const httplib::ContentReader& reader) {
  if (pushes == nullptr) return PushIntake::Off();
  // Any page that a browser on this machine shows could otherwise write to the graph.
  if (request.has_header("Origin")) {
    return absl::PermissionDeniedError("pushes from a web page are not taken");
  }
  if (request.is_multipart_form_data()) {
    return absl::InvalidArgumentError("send the records as the body itself, and not as a form");
  }
  PushIntake::Ticket ticket(*pushes);
  absl::StatusOr<std::string> body = ReadBody(request, reader, ticket);
  if (!body.ok()) return body.status();
  const absl::StatusOr<std::vector<std::string_view>> values = SplitPushBody(*body);
  if (!values.ok()) return values.status();

  // CloudEvents' headers are the record's. Any other might be a credential.
  std::vector<std::pair<std::string, std::string_view>> attributes;
  for (const auto& [name, value] : request.headers) {
    if (absl::StartsWithIgnoreCase(name, "ce-"))
      attributes.emplace_back(absl::AsciiStrToLower(name), value);
  }
  std::vector<Header> headers;
  headers.reserve(attributes.size());
  for (const auto& [name, value] : attributes) headers.push_back({.name = name, .value = value});
  const std::string topic = request.get_param_value("topic");
  const std::string key = request.get_param_value("key");
  Record model{.topic = topic, .headers = headers};
  if (request.has_param("key")) model.key = key;
  std::vector<Record> records(values->size(), model);
  for (size_t i = 0; i < records.size(); ++i) records[i].value = (*values)[i];
  return pushes->Push(records);
}

absl::Status Admit(const rpc::Guard& guard, const Request& request) {
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (reads && std::ranges::contains(kOpenPaths, request.path)) {
    const bool has_body = request.has_header("Transfer-Encoding") ||
                          request.get_header_value("Content-Length", "0") != "0";
    return has_body ? absl::InvalidArgumentError("only a push has a body") : absl::OkStatus();
  }
  absl::Status verdict = guard.Check({.host = request.remote_addr,
                                      .authorization = request.get_header_value("Authorization"),
                                      .certified = static_cast<bool>(request.peer_cert())});
  if (!verdict.ok() || (request.method == "POST" && request.path == kPushPath)) return verdict;
  return absl::FailedPreconditionError("there is no such path; push with POST /v1/records");
}

// httplib would take the body of any other request into memory. Returns whether it refused.
bool RefuseUnread(const rpc::Guard& guard, const Request& request, Response& response) {
  const absl::Status verdict = Admit(guard, request);
  if (!verdict.ok()) Refuse(verdict, response);
  return !verdict.ok();
}

// `credentials` may be null, and must outlive the server.
std::unique_ptr<httplib::Server> NewServer(const security::Credentials* credentials) {
  if (credentials == nullptr || !credentials->tls.identity)
    return std::make_unique<httplib::Server>();
  const security::Tls& tls = credentials->tls;
  return std::make_unique<httplib::SSLServer>([&tls](void* opaque) {
    auto* context = static_cast<SSL_CTX*>(opaque);
    const auto on_hello = [](SSL* connection, void* files) {
      return static_cast<int>(static_cast<const security::Tls*>(files)->ApplyTo(connection));
    };
    SSL_CTX_set_cert_cb(context, on_hello, const_cast<security::Tls*>(&tls));
    // A caller may come without a certificate, but one that it shows is checked.
    if (tls.trust) SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    // A resumed session would keep a certificate good after its CA was taken away.
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    return SSL_CTX_set_num_tickets(context, 0) == 1;
  });
}

class HttplibServer final : public HttpServer {
 public:
  HttplibServer(const rpc::Address& address, Parts parts)
      : credentials_(address.credentials), server_(NewServer(credentials_.get())) {
    server_->new_task_queue = [] { return new ThreadEach(); };
    server_->set_tcp_nodelay(true);
    server_->set_keep_alive_max_count(kRequestsAConnection);
    // By default two servers share a port without a word.
    server_->set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    AddGuard(rpc::Guard(address));
    AddProbes(parts.pipeline);
    server_->Get("/metrics", [parts](const Request&, Response& response) {
      response.set_content(parts.metrics.Text(parts.pipeline.Status()),
                           "text/plain; version=0.0.4; charset=utf-8");
    });
    server_->Post(kPushPath, [parts](const Request& request, Response& response,
                                     const httplib::ContentReader& reader) {
      const absl::StatusOr<int64_t> deltas = Push(parts.pushes, request, reader);
      if (!deltas.ok()) return Refuse(deltas.status(), response);
      response.set_content(absl::StrCat(R"({"deltas":)", *deltas, "}\n"), "application/json");
    });
  }

  ~HttplibServer() override {
    if (!thread_.joinable()) return;
    server_->stop();
    StopReadingAt(port_);
    thread_.join();
  }

  absl::Status Listen(const rpc::Address& address) {
    int port = address.port();
    if (port == 0) {
      port = server_->bind_to_any_port(address.host());
    } else if (!server_->bind_to_port(address.host(), port)) {
      port = -1;
    }
    if (port < 0) {
      return absl::UnavailableError(
          absl::StrCat("cannot listen on ", Printable(address.text),
                       ": it is in use, or is not this machine's; choose another with --http"));
    }
    port_ = port;
    address_ = address.WithPort(port);
    thread_ = std::thread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
    return absl::OkStatus();
  }

  [[nodiscard]] const std::string& address() const override { return address_; }

 private:
  // Both come before the body is read.
  void AddGuard(const rpc::Guard& guard) {
    server_->set_expect_100_continue_handler([guard](const Request& request, Response& response) {
      return RefuseUnread(guard, request, response) ? response.status : int{httplib::Continue_100};
    });
    server_->set_pre_routing_handler([guard](const Request& request, Response& response) {
      using Answer = httplib::Server::HandlerResponse;
      return RefuseUnread(guard, request, response) ? Answer::Handled : Answer::Unhandled;
    });
  }

  // They are open to all, so they say nothing of the graph.
  void AddProbes(Pipeline& pipeline) {
    server_->Get("/livez",
                 [](const Request&, Response& response) { AnswerProbe(true, "", response); });
    server_->Get("/readyz", [&pipeline](const Request&, Response& response) {
      AnswerProbe(pipeline.Ready(), "not ready; see graphsink status", response);
    });
    // For a platform that fails a rollout which takes as long as a first replay can.
    server_->Get("/ready", [&pipeline](const Request&, Response& response) {
      AnswerProbe(pipeline.Connected(), "not connected; see graphsink status", response);
    });
  }

  const std::shared_ptr<const security::Credentials> credentials_;
  const std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  std::string address_;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const rpc::Address& address,
                                                              Parts parts) {
  auto server = std::make_unique<HttplibServer>(address, parts);
  if (absl::Status status = server->Listen(address); !status.ok()) return status;
  return server;
}

}  // namespace graphsink
