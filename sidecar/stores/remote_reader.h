#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "delta/graph_reader.h"
#include "rpc/address.h"

namespace graphsink {

enum class Answers : uint8_t {
  // An element that is malformed, or was not asked for, fails the query.
  kChecked,
  // For a caller that looks into what is wrong with them.
  kAsGiven,
};

// The GraphReader of a store or a sidecar. `peer` names it in errors, as in "the store".
std::unique_ptr<GraphReader> NewRemoteReader(const rpc::Address& address, std::string peer,
                                             Answers answers = Answers::kChecked);

}  // namespace graphsink
