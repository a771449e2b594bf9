#include "delta/message.h"

#include <cstring>
#include <string>

namespace graphsink {
namespace {

void AppendSized(std::string& packed, std::string_view text) {
  const auto size = static_cast<uint32_t>(text.size());
  packed.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(text);
}

std::string_view TakeSized(std::string_view& packed) {
  uint32_t size = 0;
  std::memcpy(&size, packed.data(), sizeof(size));
  const std::string_view text = packed.substr(sizeof(size), size);
  packed.remove_prefix(sizeof(size) + size);
  return text;
}

}  // namespace

Delta PackMessage(const Message& message, TextArena& arena) {
  std::string headers;
  for (const Header& header : message.headers) {
    AppendSized(headers, header.name);
    AppendSized(headers, header.value);
  }
  return {.id = arena.Copy(message.key.value_or("")),
          .from = arena.Copy(headers),
          .properties = arena.Copy(message.value.value_or("")),
          .version = message.key ? 1 : 0,
          .element = ElementKind::kMessage,
          .deleted = !message.value};
}

Message UnpackMessage(const Delta& packed) {
  Message message;
  if (packed.version == 1) message.key = packed.id;
  if (!packed.deleted) message.value = packed.properties;
  for (std::string_view rest = packed.from; !rest.empty();) {
    const std::string_view name = TakeSized(rest);
    message.headers.push_back({.name = name, .value = TakeSized(rest)});
  }
  return message;
}

}  // namespace graphsink
