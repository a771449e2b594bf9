#include <memory>
#include <semaphore>

#include "absl/log/log.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/security_flags.h"
#include "cli/signals.h"
#include "delta/printable.h"
#include "service/services.h"
#include "stores/memory_store.h"

namespace graphsink::cli {

Action ServeStoreCommand(CLI::App& app) {
  struct Flags {
    rpc::Address listen;
    bool shared = false;
  };
  const auto flags = std::make_shared<Flags>();
  AddAddress(app, "--listen", flags->listen, "unix:PATH or HOST:PORT")
      ->envname("GRAPHSINK_STORE")
      ->required();
  app.add_flag("--shared", flags->shared, "Let several sidecars split the partitions between them");

  return [flags, secure = AddStoreServerSecurity(app)](const StoreCommand&) {
    secure(flags->listen);
    HoldStopSignals();
    MemoryStore store(flags->shared, /*calls=*/2);
    const auto server =
        rpc::Server::Start(flags->listen, {NewStoreService(store), NewReaderService(store)});
    if (!server.ok()) return server.status();
    LOG(INFO) << "serving the in-memory store at " << Printable((*server)->address());
    std::counting_semaphore stops(0);
    const StopSignal signal([&] { stops.release(); });
    stops.acquire();
    return absl::OkStatus();
  };
}

}  // namespace graphsink::cli
