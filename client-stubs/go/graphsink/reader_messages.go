package graphsink

import (
	"math"
	"slices"

	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
)

var directions = map[Direction]pb.Direction{
	Both: pb.Direction_DIRECTION_BOTH,
	Out:  pb.Direction_DIRECTION_OUT,
	In:   pb.Direction_DIRECTION_IN,
}

func nodeToProto(n NodeState) *pb.Node {
	if !slices.IsSorted(n.Labels) {
		n.Labels = slices.Sorted(slices.Values(n.Labels))
	}
	return &pb.Node{Id: n.ID, Version: n.Version, Deleted: n.Deleted, Labels: n.Labels, Properties: n.Properties.JSON()}
}

func nodeFromProto(n *pb.Node) NodeState {
	return NodeState{n.Id, n.Version, n.Deleted, n.Labels, Properties(n.Properties)}
}

func edgeToProto(e EdgeState) *pb.Edge {
	return &pb.Edge{
		Id: e.ID, Type: e.Type, FromId: e.From, ToId: e.To,
		Version: e.Version, Deleted: e.Deleted, Properties: e.Properties.JSON(),
	}
}

func edgeFromProto(e *pb.Edge) EdgeState {
	return EdgeState{EdgeKey{e.Id, e.Type, e.FromId, e.ToId}, e.Version, e.Deleted, Properties(e.Properties)}
}

func edgeKeyToProto(k EdgeKey) *pb.EdgeKey {
	return &pb.EdgeKey{Id: k.ID, Type: k.Type, FromId: k.From, ToId: k.To}
}

func getToProto(q GetQuery) *pb.GetRequest {
	return &pb.GetRequest{NodeIds: q.NodeIDs, Edges: convert(q.Edges, edgeKeyToProto), IncludeDeleted: q.IncludeDeleted}
}

func getFromProto(r *pb.GetRequest) GetQuery {
	edges := convert(r.Edges, func(k *pb.EdgeKey) EdgeKey { return EdgeKey{k.Id, k.Type, k.FromId, k.ToId} })
	return GetQuery{r.NodeIds, edges, r.IncludeDeleted}
}

func neighborsToProto(q NeighborsQuery) *pb.NeighborsRequest {
	return &pb.NeighborsRequest{
		NodeId:         q.NodeID,
		Direction:      directions[q.Direction],
		Types:          q.Types,
		Depth:          int32(min(q.Depth, math.MaxInt32)),
		Limit:          int32(min(q.Limit, math.MaxInt32)),
		IncludeDeleted: q.IncludeDeleted,
	}
}

func neighborsFromProto(r *pb.NeighborsRequest) NeighborsQuery {
	q := NeighborsQuery{r.NodeId, Both, r.Types, int(r.Depth), int(r.Limit), r.IncludeDeleted}
	for direction, wire := range directions {
		if wire == r.Direction {
			q.Direction = direction
		}
	}
	return q
}
