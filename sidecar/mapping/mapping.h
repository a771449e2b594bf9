#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mapping/rule.h"

namespace graphsink {

// The rules that turn JSON events into nodes and edges: docs/mappings.md. It is immutable.
// A mistake in it is INVALID_ARGUMENT, as "FILE:LINE: cause".
class Mapping {
 public:
  static absl::StatusOr<std::shared_ptr<const Mapping>> Load(const std::string& path);
  // `name` stands for the file in messages.
  static absl::StatusOr<std::shared_ptr<const Mapping>> Parse(const std::string& text,
                                                              std::string_view name);

  // The topics that it names, sorted.
  [[nodiscard]] const std::vector<std::string>& topics() const { return topics_; }

  // The same, for a run that is given no others. Fails if that leaves a table, or all, unread.
  [[nodiscard]] absl::StatusOr<std::vector<std::string>> TopicsToRead() const;

  // Fails if no rule covers one of `topics`, or two of them would own one element.
  [[nodiscard]] absl::Status CheckTopics(const std::vector<std::string>& topics) const;

  [[nodiscard]] bool needs_headers() const { return needs_headers_; }

  // 16 hexadecimal digits that change when the meaning of the topic's rules does. An empty topic
  // stands for a file, which may use any rule. This is a stored format.
  [[nodiscard]] std::string Fingerprint(std::string_view topic) const;

  // In the order of the file. An empty topic has them all.
  [[nodiscard]] std::vector<const mapping::Rule*> RulesFor(std::string_view topic) const;

 private:
  Mapping(std::string name, std::vector<mapping::Rule> rules);

  std::string name_;
  std::vector<mapping::Rule> rules_;
  std::vector<std::string> topics_;
  bool needs_headers_ = false;
};

}  // namespace graphsink
