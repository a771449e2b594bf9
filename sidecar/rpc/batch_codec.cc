#include "rpc/batch_codec.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <type_traits>
#include <utility>

#include "absl/log/check.h"
#include "rpc/store_messages.h"

namespace graphsink::rpc {
namespace {

using Coded = google::protobuf::io::CodedOutputStream;
using Request = v1::ApplyDeltaRequest;
using Nodes = v1::NodeGroup;
using Edges = v1::EdgeGroup;

// So that one routine writes both kinds of group.
static_assert(+Nodes::kLabelsFieldNumber == Edges::kTypeFieldNumber &&
              +Nodes::kDeletedFieldNumber == Edges::kDeletedFieldNumber &&
              +Nodes::kIdsFieldNumber == Edges::kIdsFieldNumber &&
              +Nodes::kVersionsFieldNumber == Edges::kVersionsFieldNumber &&
              +Nodes::kPropertiesFieldNumber == Edges::kPropertiesFieldNumber);

// A message is emitted twice: to a Sizer, and then to a Writer.
struct Sizer {
  void Varint(uint64_t value) { size += Coded::VarintSize64(value); }
  void Raw(std::string_view bytes) { size += bytes.size(); }
  [[nodiscard]] Sizer After(size_t bytes) const { return {size + bytes}; }
  size_t size = 0;
};

struct Writer {
  void Varint(uint64_t value) { next = Coded::WriteVarint64ToArray(value, next); }
  void Raw(std::string_view bytes) {
    std::memcpy(next, bytes.data(), bytes.size());
    next += bytes.size();
  }
  [[nodiscard]] Writer After(size_t bytes) const { return {next + bytes}; }
  uint8_t* next;
};

void EmitHeader(auto& out, int field, size_t size) {
  constexpr unsigned kLengthDelimited = 2;
  out.Varint((static_cast<unsigned>(field) << 3U) | kLengthDelimited);
  out.Varint(size);
}

void EmitBytes(auto& out, int field, std::string_view bytes) {
  EmitHeader(out, field, bytes.size());
  out.Raw(bytes);
}

// Rows lie scattered in memory, so one pass over them serves every column.
template <typename Out>
struct Columns {
  Out ids, versions, properties, from_ids, to_ids;
};

template <typename Out>
Columns<Out> EmitRows(Columns<Out> out, const Batch::Group& rows) {
  const bool edges = !rows.front()->is_node();
  for (const Delta* row : rows) {
    EmitBytes(out.ids, Nodes::kIdsFieldNumber, row->id);
    out.versions.Varint(row->version);
    EmitBytes(out.properties, Nodes::kPropertiesFieldNumber, row->properties);
    if (!edges) continue;
    EmitBytes(out.from_ids, Edges::kFromIdsFieldNumber, row->from);
    EmitBytes(out.to_ids, Edges::kToIdsFieldNumber, row->to);
  }
  return out;
}

// Emits a group but for its rows, and returns the gaps that it left for those.
template <typename Out>
Columns<Out> EmitFrame(Out& out, const Delta& first, const Columns<Sizer>& sizes) {
  // An edge's type has no separator in it, so it is one piece.
  for (const std::string_view label : SplitLabels(first.shape)) {
    EmitBytes(out, Nodes::kLabelsFieldNumber, label);
  }
  if (first.deleted) {
    out.Varint(unsigned{Nodes::kDeletedFieldNumber} << 3U);
    out.Varint(1);
  }
  const auto gap = [&](Sizer column) { return std::exchange(out, out.After(column.size)); };
  const Out ids = gap(sizes.ids);
  EmitHeader(out, Nodes::kVersionsFieldNumber, sizes.versions.size);
  return {ids, gap(sizes.versions), gap(sizes.properties), gap(sizes.from_ids), gap(sizes.to_ids)};
}

struct GroupSize {
  Columns<Sizer> columns;
  Sizer whole;
};

int FieldOf(const Batch::Group& rows) {
  return rows.front()->is_node() ? +Request::kNodesFieldNumber : +Request::kEdgesFieldNumber;
}

}  // namespace

grpc::Slice EncodeBatch(const Batch& batch) {
  // Two serialized messages, one after the other, are one message with the fields of both.
  Request head;
  for (const Range& range : batch.ranges) {
    v1::Range& message = *head.add_ranges();
    message.set_from_position(range.from);
    *message.mutable_checkpoint() = ToMessage(range.to);
  }
  const std::string head_bytes = head.SerializeAsString();

  Sizer total{.size = head_bytes.size()};
  std::vector<GroupSize> sizes;
  for (const Batch::Group& group : batch.groups) {
    GroupSize& size = sizes.emplace_back(EmitRows(Columns<Sizer>{}, group));
    EmitFrame(size.whole, *group.front(), size.columns);
    EmitHeader(total, FieldOf(group), size.whole.size);
    total.size += size.whole.size;
  }

  grpc_slice bytes = grpc_slice_malloc(total.size);
  Writer out{.next = GRPC_SLICE_START_PTR(bytes)};
  out.Raw(head_bytes);
  for (const auto& [group, size] : std::views::zip(batch.groups, sizes)) {
    EmitHeader(out, FieldOf(group), size.whole.size);
    EmitRows(EmitFrame(out, *group.front(), size.columns), group);
  }
  CHECK(out.next == GRPC_SLICE_END_PTR(bytes));
  return {bytes, grpc::Slice::STEAL_REF};
}

absl::Status BatchView::Read(const v1::ApplyDeltaRequest& request) {
  batch_ = {};
  shapes_.clear();
  for (const v1::Range& range : request.ranges()) {
    batch_.ranges.push_back({.from = range.from_position(), .to = FromMessage(range.checkpoint())});
  }
  // The groups point into deltas_, so it must not move.
  size_t rows = 0;
  for (const Nodes& group : request.nodes()) rows += group.ids_size();
  for (const Edges& group : request.edges()) rows += group.ids_size();
  deltas_.clear();
  deltas_.reserve(rows);

  absl::Status status;
  for (const Nodes& group : request.nodes()) {
    if (!std::ranges::all_of(group.labels(), IsIdentifier)) {
      return absl::InvalidArgumentError("a label is not an identifier");
    }
    shapes_.push_back(JoinLabels({group.labels().begin(), group.labels().end()}));
    status.Update(ReadGroup(group, {.shape = shapes_.back(), .element = ElementKind::kNode}));
  }
  for (const Edges& group : request.edges()) {
    if (!IsIdentifier(group.type()))
      return absl::InvalidArgumentError("a type is not an identifier");
    status.Update(ReadGroup(group, {.shape = group.type(), .element = ElementKind::kEdge}));
  }
  return status;
}

template <typename Group>
absl::Status BatchView::ReadGroup(const Group& group, Delta common) {
  constexpr bool kEdges = std::is_same_v<Group, Edges>;
  const int rows = group.ids_size();
  bool even = group.versions_size() == rows && group.properties_size() == rows;
  if constexpr (kEdges) even = even && group.from_ids_size() == rows && group.to_ids_size() == rows;
  if (!even) return absl::InvalidArgumentError("a group's columns differ in length");
  if (rows == 0) return absl::OkStatus();

  common.deleted = group.deleted();
  Batch::Group& pointers = batch_.groups.emplace_back();
  pointers.reserve(rows);
  for (int row = 0; row < rows; ++row) {
    Delta& delta = deltas_.emplace_back(common);
    delta.id = group.ids(row);
    delta.version = group.versions(row);
    delta.properties = group.properties(row);
    if constexpr (kEdges) {
      delta.from = group.from_ids(row);
      delta.to = group.to_ids(row);
    }
    if (delta.version < 0) return absl::InvalidArgumentError("a version is negative");
    delta.identity_hash = IdentityHash(delta);
    pointers.push_back(&delta);
  }
  return absl::OkStatus();
}

}  // namespace graphsink::rpc
