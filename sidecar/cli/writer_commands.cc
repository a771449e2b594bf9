#include <iostream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "delta/printable.h"
#include "tools/publish.h"
#include "tools/validate.h"

// The commands for those who write deltas.
namespace graphsink::cli {
namespace {

struct Flags {
  std::string file;
  kafka::Options kafka;
  std::string topic;
  TopicShape shape;
};

void AddFile(CLI::App& app, Flags& flags) {
  app.add_option("FILE", flags.file, "A JSON Lines file of deltas; - is stdin")->required();
}

void AddTopic(CLI::App& app, const std::string& names, Flags& flags) {
  AddKafka(app, flags.kafka)->envname("GRAPHSINK_BROKERS")->required();
  app.add_option(names, flags.topic, "The topic")
      ->type_name("NAME")
      ->envname("GRAPHSINK_TOPIC")
      ->required();
}

}  // namespace

Action ValidateCommand(CLI::App& app) {
  const auto flags = std::make_shared<Flags>();
  AddFile(app, *flags);
  return [flags](const StoreCommand&) {
    const absl::StatusOr<LineCounts> counts = Validate(flags->file, std::cout);
    if (!counts.ok()) return absl::AbortedError(counts.status().message());
    if (counts->bad > 0) return absl::AbortedError(counts->Summary());
    std::cout << counts->Summary() << '\n';
    return absl::OkStatus();
  };
}

Action PublishCommand(CLI::App& app) {
  const auto flags = std::make_shared<Flags>();
  AddFile(app, *flags);
  AddTopic(app, "--topic", *flags);
  return [flags](const StoreCommand&) {
    const absl::StatusOr<int64_t> count =
        Publish(flags->file, flags->kafka, flags->topic, std::cerr);
    if (count.ok()) std::cout << "published " << *count << " records to " << flags->topic << '\n';
    return count.status();
  };
}

Action TopicDeclareCommand(CLI::App& app) {
  const auto flags = std::make_shared<Flags>();
  AddTopic(app, "NAME,--topic", *flags);
  app.add_option("--partitions", flags->shape.partitions, "For a new topic [8]")
      ->check(UpTo(100'000));
  app.add_option("--replication-factor", flags->shape.replication,
                 "For a new topic [the broker's default]")
      ->check(UpTo(INT16_MAX));
  return [flags](const StoreCommand&) {
    const absl::StatusOr<std::string> done = DeclareTopic(flags->kafka, flags->topic, flags->shape);
    if (done.ok()) std::cout << *done << '\n';
    return done.status();
  };
}

}  // namespace graphsink::cli
