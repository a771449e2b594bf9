// Package storetest hands deltas to a store in a unit test, with no sidecar or broker.
package storetest

import (
	"context"
	"encoding/json"
	"slices"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

// Feed plays a sidecar that reads one partition into a store. Each batch's range follows the last
// one that the store took, so a [graphsink.Checkpointer] is exercised too.
type Feed struct {
	Store graphsink.Store
	// The partition, and how far the store has taken it. Raise its Position to make a gap.
	Checkpoint graphsink.Checkpoint
}

// NewFeed starts at position 0.
func NewFeed(store graphsink.Store) *Feed {
	key := graphsink.CheckpointKey{SinkName: "test", SinkVersion: 1, SourceID: "test"}
	return &Feed{store, graphsink.Checkpoint{Key: key, SourceName: "test"}}
}

// Apply hands the deltas over as one batch. It returns the rows that the store reported stale, or
// the store's own error.
func (f *Feed) Apply(ctx context.Context, deltas ...delta.Delta) (stale []int, err error) {
	batch, err := NewBatch(deltas...)
	if err != nil {
		return nil, err
	}
	next := f.Checkpoint
	next.Position += int64(len(deltas))
	batch.Ranges = []graphsink.Range{{From: f.Checkpoint.Position, Checkpoint: next}}
	if err := f.Store.Apply(ctx, batch); err != nil {
		return nil, err
	}
	f.Checkpoint = next
	return batch.Stale(), nil
}

// NewBatch merges and groups deltas as the sidecar does: an element keeps its first delta at the
// highest version, and whole floats become integers. The batch has no ranges.
func NewBatch(deltas ...delta.Delta) (*graphsink.Batch, error) {
	rows, err := merge(deltas)
	if err != nil {
		return nil, err
	}
	batch := &graphsink.Batch{}
	for _, r := range rows {
		if r.Type == "" {
			r.addTo(&r.nodeGroup(batch).Columns)
			continue
		}
		group := r.edgeGroup(batch)
		r.addTo(&group.Columns)
		group.FromIDs, group.ToIDs = append(group.FromIDs, r.From), append(group.ToIDs, r.To)
	}
	first := 0
	for i, group := range batch.NodeGroups {
		batch.NodeGroups[i].FirstRow, first = first, first+len(group.IDs)
	}
	for i, group := range batch.EdgeGroups {
		batch.EdgeGroups[i].FirstRow, first = first, first+len(group.IDs)
	}
	return batch, nil
}

// row is a record's value, read back.
type row struct {
	graphsink.EdgeKey // A node has only the ID.
	Kind              string
	Version           int64
	Labels            []string
	Properties        json.RawMessage
}

func merge(deltas []delta.Delta) ([]row, error) {
	var rows []row
	index := map[graphsink.EdgeKey]int{}
	for _, d := range deltas {
		record, err := d.Record()
		if err != nil {
			return nil, err
		}
		var r row
		if err := json.Unmarshal(record.Value, &r); err != nil {
			return nil, err
		}
		r.Labels = slices.Compact(slices.Sorted(slices.Values(r.Labels)))
		if i, seen := index[r.EdgeKey]; !seen {
			index[r.EdgeKey] = len(rows)
			rows = append(rows, r)
		} else if r.Version > rows[i].Version {
			rows[i] = r
		}
	}
	return rows, nil
}

func (r row) deleted() bool { return r.Kind == "tombstone" }

func (r row) nodeGroup(batch *graphsink.Batch) *graphsink.NodeGroup {
	return findOrAdd(&batch.NodeGroups, graphsink.NodeGroup{Labels: r.Labels}, func(g graphsink.NodeGroup) bool {
		return g.Deleted == r.deleted() && slices.Equal(g.Labels, r.Labels)
	})
}

func (r row) edgeGroup(batch *graphsink.Batch) *graphsink.EdgeGroup {
	return findOrAdd(&batch.EdgeGroups, graphsink.EdgeGroup{Type: r.Type}, func(g graphsink.EdgeGroup) bool {
		return g.Deleted == r.deleted() && g.Type == r.Type
	})
}

func findOrAdd[Group any](groups *[]Group, fresh Group, matches func(Group) bool) *Group {
	i := slices.IndexFunc(*groups, matches)
	if i < 0 {
		i, *groups = len(*groups), append(*groups, fresh)
	}
	return &(*groups)[i]
}

func (r row) addTo(columns *graphsink.Columns) {
	columns.Deleted = r.deleted()
	columns.IDs = append(columns.IDs, r.ID)
	columns.Versions = append(columns.Versions, r.Version)
	columns.Properties = append(columns.Properties, graphsink.Properties(r.Properties).JSON())
}
