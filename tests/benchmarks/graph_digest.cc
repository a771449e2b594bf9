// Prints one line that identifies the graph in an export file. It does not depend on the order of
// lines, fields, labels or properties, nor on how strings and floats are spelled. It does depend on
// types: 2 and 2.0 differ.

#include <simdjson.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_format.h"

namespace graphsink::bench {
namespace {

namespace dom = simdjson::dom;

template <typename Number>
void AppendNumber(Number number, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void AppendText(std::string_view text, std::string& bytes) {
  AppendNumber(text.size(), bytes);
  bytes += text;
}

// Types and lengths go first, so that different values never give the same bytes.
void AppendValue(dom::element value, std::string& bytes) {
  bytes += static_cast<char>(value.type());
  if (value.is_array()) {
    const dom::array items = value;
    AppendNumber(items.size(), bytes);
    for (const dom::element item : items) AppendValue(item, bytes);
  } else if (value.is_string()) {
    AppendText(value, bytes);
  } else if (value.is_bool()) {
    AppendNumber<bool>(value, bytes);
  } else if (value.is_int64()) {
    AppendNumber<int64_t>(value, bytes);
  } else {
    AppendNumber<double>(value, bytes);
  }
}

void AppendLabels(dom::array labels, std::string& bytes) {
  std::vector<std::string_view> sorted;
  for (const dom::element label : labels) sorted.push_back(label.get_string());
  std::ranges::sort(sorted);
  AppendNumber(sorted.size(), bytes);
  for (const std::string_view label : sorted) AppendText(label, bytes);
}

void AppendProperties(dom::object properties, std::string& bytes) {
  std::vector<dom::key_value_pair> sorted;
  for (const dom::key_value_pair property : properties) sorted.push_back(property);
  std::ranges::sort(sorted, {}, &dom::key_value_pair::key);
  for (const auto& [name, value] : sorted) {
    AppendText(name, bytes);
    AppendValue(value, bytes);
  }
}

class Digest {
 public:
  // Throws simdjson_error if a field is missing or has the wrong type.
  void Add(dom::element element) {
    bytes_.clear();
    const std::string_view kind = element["element"];
    AppendText(kind, bytes_);
    AppendText(element["id"], bytes_);
    AppendNumber<int64_t>(element["version"], bytes_);
    AppendNumber<bool>(element["deleted"], bytes_);
    if (kind == "node") {
      ++nodes_;
      AppendLabels(element["labels"], bytes_);
    } else {
      ++edges_;
      for (const char* field : {"type", "from", "to"}) AppendText(element[field], bytes_);
    }
    AppendProperties(element["properties"], bytes_);
    // A sum ignores order and, unlike exclusive or, does not cancel repeats.
    sum_ += XXH3_64bits(bytes_.data(), bytes_.size());
  }

  [[nodiscard]] std::string ToString() const {
    return absl::StrFormat("%d nodes, %d edges, digest %016x", nodes_, edges_, sum_);
  }

 private:
  std::string bytes_;
  int64_t nodes_ = 0;
  int64_t edges_ = 0;
  uint64_t sum_ = 0;
};

}  // namespace
}  // namespace graphsink::bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: graph-digest EXPORT_FILE\n";
    return 2;
  }
  std::ifstream file(argv[1]);
  simdjson::dom::parser parser;
  graphsink::bench::Digest digest;
  std::string line;
  for (int64_t number = 1; std::getline(file, line); ++number) {
    try {
      digest.Add(parser.parse(line));
    } catch (const simdjson::simdjson_error& error) {
      std::cerr << argv[1] << ":" << number << ": " << error.what() << "\n" << line << "\n";
      return 1;
    }
  }
  if (!file.eof()) {
    std::cerr << "cannot read " << argv[1] << "\n";
    return 1;
  }
  std::cout << digest.ToString() << "\n";
}
