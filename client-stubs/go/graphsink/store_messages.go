package graphsink

import (
	"errors"

	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
)

// batchFromProto shares the request's columns, so it does nothing for each row.
func batchFromProto(request *pb.ApplyDeltaRequest) (*Batch, error) {
	batch := &Batch{Ranges: convert(request.GetRanges(), rangeFromProto)}
	rows := 0
	for _, g := range request.GetNodes() {
		if !allEqual(len(g.Ids), len(g.Versions), len(g.Properties)) {
			return nil, errors.New("a node group's columns differ in length")
		}
		columns := Columns{rows, g.Deleted, g.Ids, g.Versions, g.Properties}
		batch.NodeGroups = append(batch.NodeGroups, NodeGroup{g.Labels, columns})
		rows += len(g.Ids)
	}
	for _, g := range request.GetEdges() {
		if !allEqual(len(g.Ids), len(g.Versions), len(g.Properties), len(g.FromIds), len(g.ToIds)) {
			return nil, errors.New("an edge group's columns differ in length")
		}
		columns := Columns{rows, g.Deleted, g.Ids, g.Versions, g.Properties}
		batch.EdgeGroups = append(batch.EdgeGroups, EdgeGroup{g.Type, columns, g.FromIds, g.ToIds})
		rows += len(g.Ids)
	}
	return batch, nil
}

func allEqual(first int, others ...int) bool {
	for _, other := range others {
		if other != first {
			return false
		}
	}
	return true
}

func rangeFromProto(r *pb.Range) Range {
	c, key := r.GetCheckpoint(), r.GetCheckpoint().GetKey()
	return Range{r.GetFromPosition(), Checkpoint{
		Key:        CheckpointKey{key.GetSinkName(), key.GetSinkVersion(), key.GetSourceId(), key.GetPartition()},
		Position:   c.GetPosition(),
		SourceName: c.GetSourceName(),
		Mark:       c.GetMark(),
	}}
}

func checkpointToProto(c Checkpoint) *pb.Checkpoint {
	return &pb.Checkpoint{
		Key: &pb.CheckpointKey{
			SinkName:    c.Key.SinkName,
			SinkVersion: c.Key.SinkVersion,
			SourceId:    c.Key.SourceID,
			Partition:   c.Key.Partition,
		},
		Position:   c.Position,
		SourceName: c.SourceName,
		Mark:       c.Mark,
	}
}

// convert maps a slice, and gives nil for an empty one.
func convert[From, To any](items []From, f func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = f(item)
	}
	return converted
}
