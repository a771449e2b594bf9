#include "rpc/reader_messages.h"

namespace graphsink::rpc {
namespace {

using Strings = google::protobuf::RepeatedPtrField<std::string>;

std::vector<std::string> Copy(const Strings& strings) { return {strings.begin(), strings.end()}; }
Strings Copy(const std::vector<std::string>& strings) { return {strings.begin(), strings.end()}; }

void FillCommon(const Delta& element, auto& message) {
  message.set_id(element.id);
  message.set_version(element.version);
  message.set_deleted(element.deleted);
  message.set_properties(element.properties);
}

Delta CommonOf(const auto& message, ElementKind kind, std::string_view shape) {
  Delta element{.id = message.id(),
                .shape = shape,
                .version = message.version(),
                .element = kind,
                .deleted = message.deleted()};
  if (!message.properties().empty()) element.properties = message.properties();
  return element;
}

}  // namespace

v1::GetRequest ToMessage(const GetQuery& query) {
  v1::GetRequest message;
  *message.mutable_node_ids() = Copy(query.node_ids);
  for (const GetQuery::EdgeKey& key : query.edges) {
    v1::EdgeKey& edge = *message.add_edges();
    edge.set_id(key.id);
    edge.set_type(key.type);
    edge.set_from_id(key.from);
    edge.set_to_id(key.to);
  }
  message.set_include_deleted(query.include_deleted);
  return message;
}

GetQuery FromMessage(const v1::GetRequest& message) {
  GetQuery query{.node_ids = Copy(message.node_ids()),
                 .include_deleted = message.include_deleted()};
  for (const v1::EdgeKey& edge : message.edges()) {
    query.edges.push_back(
        {.id = edge.id(), .type = edge.type(), .from = edge.from_id(), .to = edge.to_id()});
  }
  return query;
}

v1::NeighborsRequest ToMessage(const NeighborsQuery& query) {
  v1::NeighborsRequest message;
  message.set_node_id(query.node_id);
  message.set_direction(v1::DIRECTION_BOTH);
  if (query.direction == Direction::kOut) message.set_direction(v1::DIRECTION_OUT);
  if (query.direction == Direction::kIn) message.set_direction(v1::DIRECTION_IN);
  *message.mutable_types() = Copy(query.types);
  message.set_depth(query.depth);
  message.set_limit(query.limit);
  message.set_include_deleted(query.include_deleted);
  return message;
}

absl::StatusOr<NeighborsQuery> FromMessage(const v1::NeighborsRequest& message) {
  if (message.depth() < 0 || message.limit() < 0) {
    return absl::InvalidArgumentError("depth and limit must not be negative");
  }
  NeighborsQuery query{.node_id = message.node_id(),
                       .types = Copy(message.types()),
                       .include_deleted = message.include_deleted()};
  if (message.direction() == v1::DIRECTION_OUT) query.direction = Direction::kOut;
  if (message.direction() == v1::DIRECTION_IN) query.direction = Direction::kIn;
  if (message.depth() > 0) query.depth = message.depth();
  if (message.limit() > 0) query.limit = message.limit();
  return query;
}

v1::ScanRequest ToMessage(const ScanQuery& query) {
  v1::ScanRequest message;
  *message.mutable_labels() = Copy(query.labels);
  *message.mutable_types() = Copy(query.types);
  message.set_include_deleted(query.include_deleted);
  return message;
}

ScanQuery FromMessage(const v1::ScanRequest& message) {
  return {.labels = Copy(message.labels()),
          .types = Copy(message.types()),
          .include_deleted = message.include_deleted()};
}

void Fill(const Delta& element, v1::Node& node) {
  FillCommon(element, node);
  for (const std::string_view label : SplitLabels(element.shape)) node.add_labels(label);
}

void Fill(const Delta& element, v1::Edge& edge) {
  FillCommon(element, edge);
  edge.set_type(element.shape);
  edge.set_from_id(element.from);
  edge.set_to_id(element.to);
}

void Add(const v1::Node& node, Elements& elements) {
  const std::string labels = JoinLabels({node.labels().begin(), node.labels().end()});
  elements.Add(CommonOf(node, ElementKind::kNode, labels));
}

void Add(const v1::Edge& edge, Elements& elements) {
  Delta element = CommonOf(edge, ElementKind::kEdge, edge.type());
  element.from = edge.from_id();
  element.to = edge.to_id();
  elements.Add(element);
}

}  // namespace graphsink::rpc
