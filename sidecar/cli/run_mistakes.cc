#include <algorithm>
#include <array>
#include <utility>

#include "cli/run.h"

namespace graphsink::cli {

std::string_view MistakeIn(const RunOptions& options) {
  const std::vector<std::string>& topics = options.topics.topics;
  const auto reads = [&](const std::string& topic) { return std::ranges::contains(topics, topic); };
  const bool brokers = !options.topics.kafka.brokers.empty();
  const bool publishes = !options.store_topic.empty();
  const bool dead_letters = !options.dead_letter_topic.empty();
  const SinkSettings& sink = options.pipeline.sink;
  const auto rules = std::to_array<std::pair<bool, std::string_view>>({
      {!topics.empty() && !options.file.empty(), "give --topic or --file, not both"},
      {!topics.empty() && !brokers, "--topic needs --brokers HOST:PORT"},
      {topics.empty() && options.file.empty() && !sink.push,
       "nothing to read; give --brokers HOST:PORT --topic NAME, or --file PATH, or --push"},
      {sink.push && options.pipeline.once,
       "--push has no end; in place of --once, give --idle-timeout"},
      {options.command_is_consumer && options.command.empty(),
       "--consumer command needs -- COMMAND"},
      {options.mapping && (options.consumer || options.command_is_consumer),
       "give --mapping or --consumer, not both"},
      {options.line_format == LineFormat::kRecords && (!options.mapping || options.file.empty()),
       "--records is for a --file that is read with --mapping"},
      {publishes && !brokers, "--store topic:NAME needs --brokers HOST:PORT"},
      {publishes && reads(options.store_topic), "--store names a topic that is read; give another"},
      {publishes && !options.export_path.empty(), "--export needs a store that is not a topic"},
      {publishes && !options.command.empty() && !options.command_is_consumer,
       "the store is a topic, so COMMAND cannot be; if it is a consumer, add --consumer command"},
      {dead_letters && topics.empty(), "--dead-letter-topic is for records of a --topic"},
      {dead_letters &&
           (reads(options.dead_letter_topic) || options.dead_letter_topic == options.store_topic),
       "--dead-letter-topic names a topic that is read or published to; give another"},
      {std::ranges::any_of(sink.skips,
                           [&](const RecordName& skip) {
                             return !reads(skip.partition.source) &&
                                    skip.partition.source != options.file &&
                                    !(skip.partition.source == "stdin" && options.file == "-");
                           }),
       "--skip names a topic that is not read"},
  });
  const auto* broken = std::ranges::find_if(rules, [](const auto& rule) { return rule.first; });
  return broken == rules.end() ? "" : broken->second;
}

}  // namespace graphsink::cli
