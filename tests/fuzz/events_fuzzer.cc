// The input is events, one a line, for a mapping that uses each feature of the language.

#include "fuzz/mapping_oracle.h"
#include "fuzz/oracles.h"

namespace {

constexpr const char* kMapping = R"(
rules:
  - when: {k: order}
    version: {timestamp: at|$timestamp}
    delete_when: {state: [gone, 0]}
    previous: old
    nodes:
      order: {id: "o:{shop|'main'}/{id}", labels: [Order, "{tags}"], properties: all, optional: true}
      part: {each: lines, id: "p:{sku}", properties: [n, {shop: $value.shop}], if_missing: true}
    edges:
      - {from: "u:{by.0}", type: PLACED, to: order, optional: true}
      - {each: lines, when: {n: {not: null}}, from: order, type: HAS, to: part, key: "{n}"}
  - when: {k: graph}
    version: {field: v}
    require: v
    nodes:
      vertex: {each: ns, ref: id, id: "v:{id}", properties: ["p.*", id.x]}
    edges:
      - {each: es, from: "vertex[a]", type: "{t}", to: "vertex[b]", properties: all}
  - when: {k: [graph, epoch]}
    version: {timestamp: at|'1', unit: ms, zone: "+02:00"}
    nodes:
      note: {id: "n:{$key.id|'none'}", properties: [{h: $headers.h}, {t: $topic}]}
  - topic: users
    version: offset
    no_value: delete
    nodes:
      user: {id: "u:{$key}", labels: User, properties: all, except: secret}
)";

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto mapping = graphsink::Mapping::Parse(kMapping, "events").value();
  graphsink::fuzz::CheckEvents(mapping, graphsink::fuzz::TextOf(data, size));
  return 0;
}
