#include "cli/parts.h"

#include <utility>

#include "decoders/consumer_decoding.h"
#include "decoders/delta_decoder.h"
#include "decoders/mapping_decoder.h"
#include "delta/printable.h"
#include "sources/file_source.h"
#include "sources/topic_source.h"
#include "stores/dead_letter_topic.h"
#include "stores/memory_store.h"
#include "stores/remote_reader.h"
#include "stores/remote_store.h"
#include "stores/topic_store.h"

namespace graphsink::cli {
namespace {

class NoReader final : public GraphReader {
 public:
  absl::StatusOr<Elements> Get(const GetQuery& /*query*/) override { return Refusal(); }
  absl::StatusOr<Neighborhood> Neighbors(const NeighborsQuery& /*query*/) override {
    return Refusal();
  }
  absl::Status Scan(const ScanQuery& /*query*/, const PageHandler& /*handle*/) override {
    return Refusal();
  }

 private:
  static absl::Status Refusal() {
    return absl::UnimplementedError("the store is a topic; ask a sidecar that reads it");
  }
};

// Keeps what was opened, or returns why it was not.
absl::Status Keep(auto opened, auto& part) {
  if (!opened.ok()) return opened.status();
  part = *std::move(opened);
  return absl::OkStatus();
}

absl::Status OpenSource(const RunOptions& options, Parts& parts) {
  if (!options.file.empty()) {
    return Keep(FileSource::Open(options.file, options.pipeline.sink.version, options.line_format),
                parts.source);
  }
  if (!options.topics.topics.empty()) return Keep(TopicSource::Open(options.topics), parts.source);
  parts.source = std::make_unique<NoSource>();
  return absl::OkStatus();
}

// Gives the command's role its address, if it had none.
absl::Status PrepareCommand(RunOptions& options, Parts& parts) {
  if (options.command.empty()) return absl::OkStatus();
  std::optional<rpc::Address>& address =
      options.command_is_consumer ? options.consumer : options.store;
  parts.process.emplace(options.command, options.export_path == "-",
                        options.command_is_consumer ? "consumer" : "store");
  return Keep(parts.process->Prepare(address), address);
}

std::unique_ptr<Decoding> NewDecoding(const RunOptions& options) {
  if (options.mapping) return std::make_unique<MappingDecoding>(options.mapping);
  if (!options.consumer) return std::make_unique<DeltaDecoding>();
  return NewConsumerDecoding({.address = *options.consumer,
                              .timeout = options.store_timeout,
                              .publishes = !options.store_topic.empty()});
}

absl::Status OpenStore(const RunOptions& options, Parts& parts) {
  if (!options.store_topic.empty()) {
    parts.identity.store_address = "topic:" + options.store_topic;
    parts.identity.always_uses_group = true;
    parts.reader = std::make_shared<NoReader>();
    return Keep(OpenTopicStore({.kafka = options.topics.kafka,
                                .topic = options.store_topic,
                                .group = options.topics.group,
                                .source_topics = options.topics.topics,
                                .timeout = options.store_timeout,
                                .mapped = options.mapping != nullptr}),
                parts.store);
  }
  if (options.store) {
    parts.identity.store_address = Printable(options.store->text);
    parts.store = NewRemoteStore(*options.store, options.store_timeout);
    parts.reader = NewRemoteReader(*options.store, "the store");
  } else {
    const auto memory = std::make_shared<MemoryStore>();
    parts.identity.store_address = "memory";
    parts.store = memory;
    parts.reader = memory;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Parts::Open(const RunOptions& given) {
  RunOptions options = given;
  const SinkSettings& sink = options.pipeline.sink;
  absl::Status status = OpenSource(options, *this);
  if (status.ok()) status = PrepareCommand(options, *this);
  if (!status.ok()) return status;
  identity = {.name = sink.name,
              .version = sink.version,
              .group = options.topics.topics.empty() ? "" : options.topics.group,
              .always_uses_group = options.topics.commit_if_private,
              .consumer_address = options.consumer ? Printable(options.consumer->text) : ""};
  decoding = NewDecoding(options);
  status = OpenStore(options, *this);
  if (!status.ok() || options.dead_letter_topic.empty()) return status;
  return Keep(OpenDeadLetterTopic(options.topics.kafka, options.dead_letter_topic, sink.name),
              dead_letters);
}

}  // namespace graphsink::cli
