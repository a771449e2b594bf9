#include "tools/validate.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "decoders/delta_decoder.h"
#include "decoders/mapping_decoder.h"
#include "delta/delta_json.h"
#include "delta/printable.h"
#include "sources/record_file.h"

namespace graphsink {
namespace {

// Gets each good record with its deltas, and the counts so far.
using Handler =
    std::function<absl::Status(const Record&, std::span<const Delta>, const LineCounts&)>;

void Count(std::span<const Delta> deltas, LineCounts& counts) {
  if (deltas.empty()) ++counts.passed_over;
  for (const Delta& delta : deltas) {
    if (delta.deleted) {
      ++counts.tombstones;
    } else {
      ++(delta.is_node() ? counts.nodes : counts.edges);
    }
  }
}

absl::StatusOr<LineCounts> ReadAll(const Events& input, Decoder& decoder, std::ostream& report,
                                   const Handler& on_good) {
  absl::StatusOr<LineReader> lines = LineReader::Open(input.path);
  if (!lines.ok()) return lines.status();
  RecordFile file(*std::move(lines), {}, input.format);
  if (input.format != LineFormat::kDeltas) file.JoinSpreadObjects();
  const PartitionId where{.source = input.path == "-" ? "stdin" : input.path};
  LineCounts counts;

  for (bool at_end = false; !at_end;) {
    const absl::StatusOr<RecordFile::Piece> piece = file.Read(std::chrono::seconds(1));
    if (!piece.ok()) return piece.status();
    at_end = piece->at_end;
    for (Record record : piece->records) {
      if (record.topic.empty()) record.topic = input.topic;
      Chunk chunk;
      if (const absl::Status error = decoder.Decode({&record, 1}, chunk); !error.ok()) {
        ++counts.bad;
        report << Describe(where, SourceKind::kFile, FaultOf(record, error)) << '\n';
        continue;
      }
      Count(chunk.deltas, counts);
      if (absl::Status status = on_good(record, chunk.deltas, counts); !status.ok()) return status;
    }
  }
  return counts;
}

}  // namespace

std::string LineCounts::Summary() const {
  return absl::StrCat(nodes + edges + tombstones, " deltas (", nodes, " nodes, ", edges, " edges, ",
                      tombstones, " tombstones), ", passed_over, " passed over, ", bad, " bad");
}

absl::StatusOr<LineCounts> Validate(const std::string& path, std::ostream& report,
                                    const GoodLineHandler& on_good) {
  DeltaDecoder decoder;
  return ReadAll(
      {.path = path, .format = LineFormat::kDeltas}, decoder, report,
      [&](const Record& record, std::span<const Delta> deltas, const LineCounts& so_far) {
        if (!on_good || so_far.bad > 0) return absl::OkStatus();
        return on_good(record, deltas.empty() ? nullptr : &deltas.front());
      });
}

absl::StatusOr<LineCounts> ValidateEvents(std::shared_ptr<const Mapping> mapping,
                                          const Events& events, std::ostream& deltas,
                                          std::ostream& report) {
  MappingDecoder decoder(std::move(mapping));
  DeltaWriter writer;
  return ReadAll(events, decoder, report,
                 [&](const Record&, std::span<const Delta> made, const LineCounts&) {
                   for (const Delta& delta : made) {
                     const absl::StatusOr<std::string_view> line = writer.AsRecord(delta);
                     if (!line.ok()) return line.status();
                     deltas << *line << '\n';
                   }
                   return absl::OkStatus();
                 });
}

}  // namespace graphsink
