#pragma once

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "cli/run.h"
#include "delta/graph_reader.h"
#include "service/sink_identity.h"
#include "stores/store_process.h"

namespace graphsink::cli {

// The source, the decoding and the store that a run's options ask for.
struct Parts {
  // Fails on wrong options. Nothing is read, and the command is not started.
  absl::Status Open(const RunOptions& given);

  [[nodiscard]] PipelineParts ForPipeline() const {
    return {.source = *source,
            .decoding = *decoding,
            .store = *store,
            .dead_letters = dead_letters.get()};
  }

  std::optional<StoreProcess> process;
  std::unique_ptr<Source> source;
  std::unique_ptr<Decoding> decoding;
  std::shared_ptr<Store> store;
  std::shared_ptr<GraphReader> reader;
  std::unique_ptr<DeadLetters> dead_letters;
  SinkIdentity identity;
};

}  // namespace graphsink::cli
