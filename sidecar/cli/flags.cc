#include "cli/flags.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "cli/security_flags.h"
#include "delta/printable.h"

namespace graphsink::cli {
namespace {

// Settings from a variable or a file come after the flags', and must lose to them.
void AddKafkaSettings(const std::string& flag, const std::string& form,
                      const std::vector<std::string>& given, kafka::Settings& settings) {
  kafka::Settings added;
  for (const std::string_view setting : given) {
    const size_t equals = setting.find('=');
    // The text is not repeated, since it may be a secret.
    if (equals == std::string_view::npos) throw CLI::ValidationError(flag, "give " + form);
    added.emplace_back(absl::StripAsciiWhitespace(setting.substr(0, equals)),
                       setting.substr(equals + 1));
  }
  settings.insert(settings.begin(), added.begin(), added.end());
}

}  // namespace

rpc::Address ParseAddress(const std::string& flag, const std::string& text) {
  absl::StatusOr<rpc::Address> address = rpc::Address::Parse(text);
  if (!address.ok()) throw CLI::ValidationError(flag, std::string(address.status().message()));
  return *std::move(address);
}

CLI::Option* AddAddress(CLI::App& app, const std::string& flag, rpc::Address& address,
                        const std::string& help) {
  const auto set = [flag, &address](const std::string& text) {
    address = ParseAddress(flag, text);
  };
  return app.add_option_function<std::string>(flag, set, help)->type_name("ADDRESS");
}

void AddSidecarAddress(CLI::App& app, rpc::Address& address) {
  address = ParseAddress("--address", kDefaultSinkAddress);
  AddAddress(app, "--address", address, "The sidecar's --listen address")
      ->envname("GRAPHSINK_ADDRESS")
      ->default_str(kDefaultSinkAddress);
  app.final_callback([secure = AddSidecarClientSecurity(app), &address] { secure(address); });
}

CLI::Option* AddTopics(CLI::App& app, std::vector<std::string>& topics, const std::string& help) {
  const auto set = [&topics](const std::vector<std::string>& given) {
    std::set<std::string> names;
    for (const std::string& name : given) names.emplace(absl::StripAsciiWhitespace(name));
    topics.assign(names.begin(), names.end());
  };
  return app.add_option_function<std::vector<std::string>>("--topic", set, help + "; may repeat")
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
}

CLI::Option* AddSkips(CLI::App& app, std::vector<RecordName>& skips) {
  const auto add = [&skips](const std::vector<std::string>& given) {
    for (const std::string& text : given) {
      const std::optional<RecordName> name = RecordName::Parse(absl::StripAsciiWhitespace(text));
      if (!name) {
        throw CLI::ValidationError("--skip", Quoted(text) + " is not TOPIC:PARTITION:OFFSET");
      }
      skips.push_back(*name);
    }
  };
  return app
      .add_option_function<std::vector<std::string>>("--skip", add, "A record to pass; may repeat")
      ->type_name("TOPIC:PARTITION:OFFSET")
      ->delimiter(',')
      ->allow_extra_args(false);
}

CLI::Option* AddDuration(CLI::App& app, const std::string& flag,
                         const std::function<void(Duration)>& set, const std::string& help,
                         Duration least) {
  const auto parse = [flag, set, least](const std::string& text) {
    constexpr absl::Duration kYear = absl::Hours(24 * 365);
    absl::Duration duration;
    if (!(absl::ParseDuration(text, &duration) || absl::ParseDuration(text + "s", &duration)) ||
        duration < absl::FromChrono(least) || duration > kYear) {
      throw CLI::ValidationError(flag,
                                 absl::StrCat(Quoted(text), " is not a time from ",
                                              absl::FormatDuration(absl::FromChrono(least)),
                                              " to a year; give one such as 500ms, 30s or 2m"));
    }
    set(absl::ToChronoNanoseconds(duration));
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("TIME");
}

CLI::Validator UpTo(int64_t most) {
  const auto check = [most](const std::string& text) {
    int64_t number = 0;
    if (absl::SimpleAtoi(text, &number) && number >= 1 && number <= most) return std::string();
    return absl::StrCat(Quoted(text), " is not a whole number from 1 to ", most);
  };
  return {check, ""};
}

CLI::Validator SizeUpTo(int64_t most_mib) {
  const auto convert = [most_mib](std::string& text) {
    const std::string given = text;
    if (CLI::AsSizeValue(/*kb_is_1000=*/false)(text).empty() &&
        UpTo(most_mib << 20)(text).empty()) {
      return std::string();
    }
    return absl::StrCat(Quoted(given), " is not a size up to ", most_mib,
                        "MiB; give one such as 512KiB or 8MiB");
  };
  return {convert, ""};
}

CLI::Option* AddKafka(CLI::App& app, kafka::Options& options) {
  CLI::Option* brokers =
      app.add_option("--brokers", options.brokers, "Kafka's brokers, with commas between them")
          ->type_name("HOST:PORT");
  const auto add = [&app](const std::string& flag, const std::string& form,
                          kafka::Settings& settings, const std::string& help) {
    const auto set = [flag, form, &settings](const std::vector<std::string>& given) {
      AddKafkaSettings(flag, form, given, settings);
    };
    app.add_option_function<std::vector<std::string>>(flag, set, help)
        ->type_name(form)
        ->allow_extra_args(false);
  };
  add("--kafka", "KEY=VALUE", options.settings, "A librdkafka setting; may repeat");
  add("--kafka-secret", "KEY=PATH", options.secret_files,
      "A setting whose value is in a file, such as sasl.password; may repeat");
  return brokers;
}

}  // namespace graphsink::cli
