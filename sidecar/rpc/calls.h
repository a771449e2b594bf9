#pragma once

#include <grpcpp/client_context.h>

#include <chrono>
#include <mutex>
#include <set>

#include "core/backoff.h"

namespace graphsink::rpc {

// Makes calls that have a deadline and that Cancel can end. Any thread may call it.
class Calls {
 public:
  template <typename MakeCall>
  grpc::Status Make(Duration timeout, MakeCall call) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + timeout);
    std::unique_lock lock(mutex_);
    if (cancelled_) return grpc::Status::CANCELLED;
    running_.insert(&context);
    lock.unlock();
    grpc::Status status = call(context);
    lock.lock();
    running_.erase(&context);
    return status;
  }

  // Makes running and later calls fail at once.
  void Cancel() {
    const std::scoped_lock lock(mutex_);
    cancelled_ = true;
    for (grpc::ClientContext* context : running_) context->TryCancel();
  }

  bool cancelled() {
    const std::scoped_lock lock(mutex_);
    return cancelled_;
  }

 private:
  std::mutex mutex_;
  // Guarded by mutex_.
  std::set<grpc::ClientContext*> running_;
  bool cancelled_ = false;
};

}  // namespace graphsink::rpc
