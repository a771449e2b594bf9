#include "mapping/mapping.h"

#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <system_error>
#include <utility>

#include "absl/strings/str_join.h"
#include "delta/printable.h"
#include "mapping/meaning.h"
#include "mapping/ownership.h"
#include "mapping/rule_reader.h"

namespace graphsink {
namespace {

using mapping::Refusal;
using mapping::Rule;

constexpr size_t kMostFileBytes = size_t{256} << 10;

absl::Status Mistake(std::string_view name, std::string_view line_and_cause) {
  return absl::InvalidArgumentError(absl::StrCat(Printable(name), ":", line_and_cause));
}

// Debezium calls a table's topic PREFIX.SCHEMA.TABLE.
bool IsMeantFor(const Rule& rule, std::string_view topic) {
  if (!rule.topics.empty() || !rule.table) return rule.topics.contains(topic);
  return topic == rule.table->name || topic.ends_with("." + rule.table->name);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Mapping>> Mapping::Load(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMostFileBytes + 1, '\0');
  if (file) file.read(text.data(), std::ssize(text));
  if (!file && !file.eof()) {
    return Mistake(path, " cannot read the mapping: " + std::generic_category().message(errno));
  }
  text.resize(file.gcount());
  return Parse(text, path);
}

absl::StatusOr<std::shared_ptr<const Mapping>> Mapping::Parse(const std::string& text,
                                                              std::string_view name) {
  if (text.size() > kMostFileBytes) return Mistake(name, "1: over the limit of 256 KiB");
  try {
    std::vector<Rule> rules = mapping::ReadRules(mapping::Yaml::Parse(text));
    mapping::CheckOwnership(rules);
    return std::shared_ptr<const Mapping>(new Mapping(std::string(name), std::move(rules)));
  } catch (const Refusal& refusal) {
    return Mistake(name, refusal.what());
  }
}

Mapping::Mapping(std::string name, std::vector<Rule> rules)
    : name_(std::move(name)), rules_(std::move(rules)) {
  mapping::Names topics;
  for (const Rule& rule : rules_) {
    topics.insert(rule.topics.begin(), rule.topics.end());
    ForEachField(rule, [this](const mapping::Field& field) {
      needs_headers_ |= field.Reads(mapping::Path::Root::kHeader);
    });
  }
  topics_.assign(topics.begin(), topics.end());
}

std::vector<const Rule*> Mapping::RulesFor(std::string_view topic) const {
  std::vector<const Rule*> meant;
  std::vector<const Rule*> for_any;
  for (const Rule& rule : rules_) {
    if (topic.empty() || IsMeantFor(rule, topic)) meant.push_back(&rule);
    if (rule.topics.empty() && !rule.table) for_any.push_back(&rule);
  }
  return meant.empty() ? for_any : meant;
}

absl::StatusOr<std::vector<std::string>> Mapping::TopicsToRead() const {
  for (const Rule& rule : rules_) {
    const auto reads = [&](const std::string& topic) { return IsMeantFor(rule, topic); };
    const bool writes_a_table = rule.table && !(rule.nodes.empty() && rule.edges.empty());
    if (topics_.empty() || (writes_a_table && std::ranges::none_of(topics_, reads))) {
      return Mistake(name_, absl::StrCat(rule.line, ": this rule names no topic; add 'topic', or ",
                                         "give --topic for each that is to be read"));
    }
  }
  return topics_;
}

absl::Status Mapping::CheckTopics(const std::vector<std::string>& topics) const try {
  std::map<const Rule*, std::string_view> first_topics;
  for (const std::string& topic : topics) {
    const std::vector<const Rule*> rules = RulesFor(topic);
    if (rules.empty()) {
      const std::vector<std::string_view> known(topics_.begin(), topics_.end());
      mapping::RefuseAt(rules_.front().line, "no rule has 'topic: ", Printable(topic), "'",
                        mapping::Suggestion(topic, known));
    }
    for (const Rule* rule : rules) {
      const std::string_view first = first_topics.try_emplace(rule, topic).first->second;
      if (first != topic) CheckSharedRule(*rule, first, topic);
    }
  }
  return absl::OkStatus();
} catch (const Refusal& refusal) {
  return Mistake(name_, refusal.what());
}

std::string Mapping::Fingerprint(std::string_view topic) const {
  // The name of a file's only topic does not matter, unless some rule is not for it or reads it.
  const auto minds_name = [](const Rule& rule) {
    bool minds = rule.topics.empty();
    ForEachField(rule, [&](const mapping::Field& field) {
      minds |= field.Reads(mapping::Path::Root::kTopic);
    });
    return minds;
  };
  const bool with_topics =
      topic.empty() && (topics_.size() > 1 || std::ranges::any_of(rules_, minds_name));
  std::vector<std::string> meanings;
  for (const Rule* rule : RulesFor(topic)) {
    if (rule->nodes.empty() && rule->edges.empty()) continue;
    meanings.push_back(Meaning(*rule) + (with_topics ? absl::StrJoin(rule->topics, ",") : ""));
  }
  const std::string text = mapping::Unordered(std::move(meanings));
  return absl::StrCat(absl::Hex(XXH3_64bits(text.data(), text.size()), absl::kZeroPad16));
}

}  // namespace graphsink
