#pragma once

#include "absl/status/statusor.h"
#include "delta/graph_reader.h"
#include "graphsink/v1/reader.pb.h"

// Between our types and the messages of reader.proto.
namespace graphsink::rpc {

v1::GetRequest ToMessage(const GetQuery& query);
GetQuery FromMessage(const v1::GetRequest& message);

v1::NeighborsRequest ToMessage(const NeighborsQuery& query);
absl::StatusOr<NeighborsQuery> FromMessage(const v1::NeighborsRequest& message);

v1::ScanRequest ToMessage(const ScanQuery& query);
ScanQuery FromMessage(const v1::ScanRequest& message);

void Fill(const Delta& element, v1::Node& node);
void Fill(const Delta& element, v1::Edge& edge);
void Add(const v1::Node& node, Elements& elements);
void Add(const v1::Edge& edge, Elements& elements);

// For any response that has nodes and edges.
template <typename Response>
void FillElements(const Elements& elements, Response& response) {
  for (const Delta& element : elements.items()) {
    if (element.is_node()) {
      Fill(element, *response.add_nodes());
    } else {
      Fill(element, *response.add_edges());
    }
  }
}

template <typename Response>
Elements ElementsOf(const Response& response) {
  Elements elements;
  for (const v1::Node& node : response.nodes()) Add(node, elements);
  for (const v1::Edge& edge : response.edges()) Add(edge, elements);
  return elements;
}

}  // namespace graphsink::rpc
