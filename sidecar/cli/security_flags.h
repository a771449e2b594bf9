#pragma once

#include <functional>

#include "rpc/address.h"

namespace CLI {
class App;
}

// The flags for TLS, tokens and sockets. Each is also a variable, in every command.
namespace graphsink::cli {

// Call it after parsing, to give an address what the flags say. A file that is missing or wrong
// throws CLI::ValidationError. A Unix socket uses no files.
using Secure = std::function<void(rpc::Address&)>;

Secure AddSidecarServerSecurity(CLI::App& app);
Secure AddSidecarClientSecurity(CLI::App& app);
// It also refuses an address beyond loopback that nothing guards.
Secure AddStoreServerSecurity(CLI::App& app);
Secure AddStoreClientSecurity(CLI::App& app);

}  // namespace graphsink::cli
