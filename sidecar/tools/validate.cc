#include "tools/validate.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "decoders/delta_decoder.h"
#include "delta/printable.h"
#include "sources/record_file.h"

namespace graphsink {
namespace {

void Count(const Delta* delta, LineCounts& counts) {
  if (delta == nullptr) {
    ++counts.passed_over;
  } else if (delta->deleted) {
    ++counts.tombstones;
  } else {
    ++(delta->is_node() ? counts.nodes : counts.edges);
  }
}

// `chunk` holds the first of `records`.
absl::Status TakeGood(std::span<const Record> records, const Chunk& chunk,
                      const GoodLineHandler& on_good, LineCounts& counts) {
  for (size_t i = 0; i < chunk.records.size(); ++i) {
    const size_t first = chunk.DeltasBefore(i);
    const Delta* delta = first < chunk.DeltasBefore(i + 1) ? &chunk.deltas[first] : nullptr;
    Count(delta, counts);
    if (!on_good || counts.bad > 0) continue;
    if (absl::Status status = on_good(records[i], delta); !status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace

std::string LineCounts::Summary() const {
  return absl::StrCat(nodes + edges + tombstones, " deltas (", nodes, " nodes, ", edges, " edges, ",
                      tombstones, " tombstones), ", passed_over, " passed over, ", bad, " bad");
}

absl::StatusOr<LineCounts> Validate(const std::string& path, std::ostream& report,
                                    const GoodLineHandler& on_good) {
  absl::StatusOr<LineReader> lines = LineReader::Open(path);
  if (!lines.ok()) return lines.status();
  RecordFile file(*std::move(lines));
  const PartitionId where{.source = path == "-" ? "stdin" : path};
  DeltaDecoder decoder;
  LineCounts counts;

  for (bool at_end = false; !at_end;) {
    const absl::StatusOr<RecordFile::Piece> piece = file.Read(std::chrono::seconds(1));
    if (!piece.ok()) return piece.status();
    at_end = piece->at_end;
    for (std::span<const Record> rest = piece->records; !rest.empty();) {
      // Few at a time, since a file of bad lines makes a new chunk for each.
      constexpr size_t kRecordsAChunk = 64;
      Chunk chunk;
      const absl::Status error =
          decoder.Decode(rest.first(std::min(rest.size(), kRecordsAChunk)), chunk);
      if (absl::Status status = TakeGood(rest, chunk, on_good, counts); !status.ok()) return status;
      rest = rest.subspan(chunk.records.size());
      if (error.ok()) continue;
      ++counts.bad;
      report << Describe(where, SourceKind::kFile, FaultOf(rest.front(), error)) << '\n';
      rest = rest.subspan(1);
    }
  }
  return counts;
}

}  // namespace graphsink
