package storetest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
	"graphsink.example/graphsink.git/client-stubs/go/storetest"
)

func TestDeltasAreMergedAndGrouped(t *testing.T) {
	batch := check.Must(storetest.NewBatch(
		delta.EdgeTombstone{ID: "a", Type: "T", From: "a", To: "b"},
		delta.Edge{ID: "a", Type: "T", From: "a", To: "c"},
		delta.Node{ID: "a", Version: 1},
		delta.Node{ID: "a", Version: 2, Labels: []string{"B", "A", "B"}, Properties: delta.Properties{"n": 2.0}},
		delta.NodeTombstone{ID: "a", Version: 2},
		delta.NodeTombstone{ID: "b"},
		delta.Node{ID: "c", Labels: []string{"A", "B"}},
	))
	var rows []string
	for i, row := range batch.Rows() {
		rows = append(rows, fmt.Sprintf("%d %T %v", i, row, row))
	}
	check.Equal(t, rows, []string{
		`0 graphsink.Node {a 2 [A B] {"n":2}}`,
		`1 graphsink.Node {c 0 [A B] {}}`,
		`2 graphsink.NodeTombstone {b 0}`,
		`3 graphsink.EdgeTombstone {{a T a b} 0}`,
		`4 graphsink.Edge {{a T a c} 0 {}}`,
	})
	check.Equal(t, []int{len(batch.NodeGroups), len(batch.EdgeGroups), batch.Len()}, []int{2, 2, 5})
}

func TestAFeedMovesOnOnlyWhenTheStoreTakesTheBatch(t *testing.T) {
	var saved []graphsink.Checkpoint
	feed := storetest.NewFeed(graphsink.StoreFunc(func(_ context.Context, batch *graphsink.Batch) error {
		err := batch.Check(saved)
		saved = batch.Checkpoints(saved)
		return err
	}))
	check.Must(feed.Apply(t.Context(), delta.Node{ID: "a"}, delta.Node{ID: "b"}))
	check.Must(feed.Apply(t.Context(), delta.Node{ID: "c"}))
	saved = nil
	_, err := feed.Apply(t.Context(), delta.Node{ID: "d"})
	check.Equal(t, errors.Is(err, graphsink.ErrBehind), true)
	check.Equal(t, feed.Checkpoint.Position, 3)
}
