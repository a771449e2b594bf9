#include <iostream>
#include <memory>

#include "cli/commands.h"
#include "cli/flags.h"
#include "tools/declare_topic.h"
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
  std::string mapping;
  bool records = false;
};

void AddTopic(CLI::App& app, const std::string& names, Flags& flags) {
  AddKafka(app, flags.kafka)->envname("GRAPHSINK_BROKERS")->required();
  app.add_option(names, flags.topic, "The topic")
      ->type_name("NAME")
      ->envname("GRAPHSINK_TOPIC")
      ->required();
}

absl::Status Conclude(const absl::StatusOr<LineCounts>& counts, std::ostream& report) {
  if (!counts.ok()) return absl::AbortedError(counts.status().message());
  if (counts->bad > 0) return absl::AbortedError(counts->Summary());
  report << counts->Summary() << '\n';
  return absl::OkStatus();
}

absl::Status ValidateMapping(const Flags& flags) {
  const auto mapping = Mapping::Load(flags.mapping);
  if (!mapping.ok()) return mapping.status();
  if (absl::Status status = (*mapping)->CheckTopics({flags.topic}); !status.ok()) return status;
  if (flags.file.empty()) {
    std::cout << "the mapping is valid; give a FILE of events to see what they become\n";
    return absl::OkStatus();
  }
  const Events events{.path = flags.file,
                      .format = flags.records ? LineFormat::kRecords : LineFormat::kEvents,
                      .topic = flags.topic};
  return Conclude(ValidateEvents(*mapping, events, std::cout, std::cerr), std::cerr);
}

}  // namespace

Action ValidateCommand(CLI::App& app) {
  const auto flags = std::make_shared<Flags>();
  app.add_option("FILE", flags->file, "A JSON Lines file of deltas, or of events; - is stdin");
  CLI::Option* mapping =
      app.add_option("--mapping", flags->mapping, "Check it, and print what FILE's events become")
          ->type_name("PATH");
  app.add_flag("--records", flags->records, kRecordsHelp)->needs(mapping);
  app.add_option("--topic", flags->topic, "The topic of events that name none")
      ->type_name("NAME")
      ->needs(mapping);
  return [flags](const StoreCommand&) {
    if (!flags->mapping.empty()) return ValidateMapping(*flags);
    if (flags->file.empty()) return absl::InvalidArgumentError("FILE is required");
    if (flags->file.ends_with(".yaml") || flags->file.ends_with(".yml")) {
      return absl::InvalidArgumentError(
          "FILE is JSON Lines; to check a mapping, give --mapping PATH");
    }
    return Conclude(Validate(flags->file, std::cout), std::cout);
  };
}

Action PublishCommand(CLI::App& app) {
  const auto flags = std::make_shared<Flags>();
  app.add_option("FILE", flags->file, "A JSON Lines file of deltas; - is stdin")->required();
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
