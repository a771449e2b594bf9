#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "core/backoff.h"
#include "core/record_name.h"
#include "kafka/options.h"
#include "rpc/address.h"

// Kinds of flag that several commands have. A wrong value throws CLI::ValidationError.
namespace graphsink::cli {

inline constexpr const char* kDefaultSinkAddress = "127.0.0.1:7626";

inline constexpr const char* kRecordsHelp =
    R"(With --mapping, a file's lines are {"topic", "key", "headers", "value"} and not bare events)";

rpc::Address ParseAddress(const std::string& flag, const std::string& text);

CLI::Option* AddAddress(CLI::App& app, const std::string& flag, rpc::Address& address,
                        const std::string& help);

// Adds --address and its security flags, for a command that talks to a sidecar. It takes the app's
// final callback.
void AddSidecarAddress(CLI::App& app, rpc::Address& address);

// Adds --topic, for a command that reads several. They come sorted, and each once.
CLI::Option* AddTopics(CLI::App& app, std::vector<std::string>& topics, const std::string& help);

CLI::Option* AddSkips(CLI::App& app, std::vector<RecordName>& skips);

// Takes "500ms", "2m" and the like, and a bare number as seconds.
CLI::Option* AddDuration(CLI::App& app, const std::string& flag,
                         const std::function<void(Duration)>& set, const std::string& help,
                         Duration least = std::chrono::milliseconds(1));

// Makes an option take a whole number from 1 to `most`.
CLI::Validator UpTo(int64_t most);

// Makes an option take a size such as "64MiB", from 1 byte to `most_mib` MiB.
CLI::Validator SizeUpTo(int64_t most_mib);

// Adds --brokers, which it returns, --kafka and --kafka-secret.
CLI::Option* AddKafka(CLI::App& app, kafka::Options& options);

}  // namespace graphsink::cli
