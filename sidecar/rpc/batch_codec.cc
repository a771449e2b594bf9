#include "rpc/batch_codec.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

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
  size_t size = 0;
};

struct Writer {
  void Varint(uint64_t value) { next = Coded::WriteVarint64ToArray(value, next); }
  void Raw(std::string_view bytes) {
    std::memcpy(next, bytes.data(), bytes.size());
    next += bytes.size();
  }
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

void EmitColumn(auto& out, int field, const Batch::Group& rows, std::string_view Delta::* column) {
  for (const Delta* row : rows) EmitBytes(out, field, row->*column);
}

template <typename Out>
Out EmitGroup(Out out, const Batch::Group& rows) {
  const Delta& first = *rows.front();
  // An edge's type has no separator in it, so it is one piece.
  for (const std::string_view label : SplitLabels(first.shape)) {
    EmitBytes(out, Nodes::kLabelsFieldNumber, label);
  }
  if (first.deleted) {
    out.Varint(unsigned{Nodes::kDeletedFieldNumber} << 3U);
    out.Varint(1);
  }
  EmitColumn(out, Nodes::kIdsFieldNumber, rows, &Delta::id);
  Sizer versions;
  for (const Delta* row : rows) versions.Varint(row->version);
  EmitHeader(out, Nodes::kVersionsFieldNumber, versions.size);
  for (const Delta* row : rows) out.Varint(row->version);
  EmitColumn(out, Nodes::kPropertiesFieldNumber, rows, &Delta::properties);
  if (!first.is_node()) {
    EmitColumn(out, Edges::kFromIdsFieldNumber, rows, &Delta::from);
    EmitColumn(out, Edges::kToIdsFieldNumber, rows, &Delta::to);
  }
  return out;
}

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
  std::vector<size_t> sizes;
  for (const Batch::Group& group : batch.groups) {
    sizes.push_back(EmitGroup(Sizer{}, group).size);
    EmitHeader(total, FieldOf(group), sizes.back());
    total.size += sizes.back();
  }

  grpc_slice bytes = grpc_slice_malloc(total.size);
  Writer out{.next = GRPC_SLICE_START_PTR(bytes)};
  out.Raw(head_bytes);
  for (size_t i = 0; i < batch.groups.size(); ++i) {
    EmitHeader(out, FieldOf(batch.groups[i]), sizes[i]);
    out = EmitGroup(out, batch.groups[i]);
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
