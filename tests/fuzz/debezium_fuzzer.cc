// The input is Debezium's change events, one a line, with or without the schema envelope.

#include "fuzz/mapping_oracle.h"
#include "fuzz/oracles.h"

namespace {

constexpr const char* kMapping = R"(
rules:
  - debezium: s.t
    may_lack: fk
    nodes:
      row: {id: "r:{id}", labels: Row, properties: all, except: fk}
    edges:
      - {from: row, type: OF, to: "o:{fk}"}
  - debezium: typed
    replica_identity: full
    snapshot: at_position
    columns: {m: decimal(2), big: decimal(-30), d: date, t: time(us), ms: timestamp(ms),
              ns: timestamp(ns), i: interval, n: number, s: text}
    nodes:
      row: {id: "y:{id}", properties: all}
  - debezium: typed
    when: {s: {not: hidden}}
    may_lack: [s, list]
    columns: {s: text}
    version: {field: $source.lsn}
    edges:
      - {each: list, from: "y:{$value.id}", type: IN, to: "l:{$item}", properties: {k: $key.id}}
  - {debezium: other, ignore: true}
)";

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto mapping = graphsink::Mapping::Parse(kMapping, "debezium").value();
  graphsink::fuzz::CheckEvents(mapping, graphsink::fuzz::TextOf(data, size));
  return 0;
}
