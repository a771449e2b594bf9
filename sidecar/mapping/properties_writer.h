#pragma once

#include <string_view>
#include <vector>

#include "mapping/event.h"
#include "mapping/rule.h"
#include "mapping/text_buffer.h"

namespace graphsink::mapping {

// Writes an element's properties, with the guarantees that store.proto lists. One thread reuses
// one.
class PropertiesWriter {
 public:
  // The result is valid until the next call.
  std::string_view Write(const Properties& properties, Event& event, const JsonValue* item);

 private:
  void WriteAll(const Properties& properties, const JsonValue& object, Event& event);
  void WriteValue(const JsonValue& value);

  TextBuffer text_;
  TextBuffer nested_;
  std::vector<std::string_view> names_;
};

}  // namespace graphsink::mapping
