#include <iostream>
#include <memory>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/security_flags.h"
#include "conformance/kit.h"

namespace graphsink::cli {

Action ConformanceCommand(CLI::App& app) {
  const auto options = std::make_shared<conformance::Options>();
  const auto set_address = [options](const std::string& text) {
    options->address = ParseAddress("--store", text);
  };
  app.add_option_function<std::string>("--store", set_address, "unix:PATH or HOST:PORT")
      ->type_name("ADDRESS");
  app.add_flag("--durable", options->durable,
               "The store must keep its rows and checkpoints through kill -9");
  app.add_flag("--allow-data", options->allow_data,
               "Test a store that already holds data. What the checks write stays in it");
  app.add_option("--seed", options->seed, "For the random histories [1]");
  app.add_option("--junit", options->junit_path, "Also write the results as JUnit XML")
      ->type_name("PATH");
  app.usage("Usage: graphsink conformance [OPTIONS] (--store ADDRESS | -- COMMAND...)");
  app.footer("COMMAND is started as the store, with the address to serve in GRAPHSINK_STORE.");

  return [options, secure = AddStoreClientSecurity(app)](const StoreCommand& store_command) {
    if (options->address) secure(*options->address);
    options->command = store_command;
    if (store_command.empty() && (options->durable || !options->address)) {
      return absl::InvalidArgumentError(
          options->durable ? "--durable kills the store, so give its command after --"
                           : "nothing to test; give --store ADDRESS, or -- COMMAND");
    }
    return conformance::Run(*options, std::cout);
  };
}

}  // namespace graphsink::cli
