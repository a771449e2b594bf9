#pragma once

#include <memory>

#include "security/tls.h"
#include "security/watched.h"

namespace graphsink::security {

// What one end of a gRPC or HTTP connection shows, and what it asks of the other.
struct Credentials {
  Tls tls;
  // A client sends it, and a server asks for it. Null if there is none.
  std::shared_ptr<Secret> token;
};

}  // namespace graphsink::security
