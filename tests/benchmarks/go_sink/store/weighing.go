package main

import (
	"context"
	"strconv"
	"sync/atomic"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

// weighingStore reports the sum of every version and of the length of every text, and keeps nothing.
type weighingStore struct {
	weigh  func(*graphsink.Batch) int64
	weight atomic.Int64
}

func (s *weighingStore) Apply(_ context.Context, batch *graphsink.Batch) error {
	s.weight.Add(s.weigh(batch))
	return nil
}

func (s *weighingStore) Status(context.Context) (graphsink.Status, error) {
	return graphsink.Status{Serving: true, Detail: strconv.FormatInt(s.weight.Load(), 10)}, nil
}

func weighRows(batch *graphsink.Batch) (weight int64) {
	for _, row := range batch.Rows() {
		switch row := row.(type) {
		case graphsink.Node:
			weight += row.Version + int64(len(row.ID)+len(row.Properties))
		case graphsink.Edge:
			weight += row.Version + int64(len(row.ID)+len(row.Properties)+len(row.From)+len(row.To))
		}
	}
	return weight
}

func weighColumns(batch *graphsink.Batch) (weight int64) {
	for _, group := range batch.NodeGroups {
		weight += weighGroup(group.Versions, group.IDs, group.Properties)
	}
	for _, group := range batch.EdgeGroups {
		weight += weighGroup(group.Versions, group.IDs, group.Properties, group.FromIDs, group.ToIDs)
	}
	return weight
}

func weighGroup(versions []int64, columns ...[]string) (weight int64) {
	for _, version := range versions {
		weight += version
	}
	for _, column := range columns {
		for _, text := range column {
			weight += int64(len(text))
		}
	}
	return weight
}
