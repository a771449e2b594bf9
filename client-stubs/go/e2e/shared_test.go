package e2e

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

// database has the shape of a real database's store: it owns its checkpoints, and a lock stands for
// the transaction.
type database struct {
	graphsink.Graph
	transaction sync.Mutex
	saved       map[graphsink.CheckpointKey]graphsink.Checkpoint
}

func (d *database) Apply(ctx context.Context, batch *graphsink.Batch) error {
	d.transaction.Lock()
	defer d.transaction.Unlock()
	saved := slices.Collect(maps.Values(d.saved))
	if err := batch.Check(saved); err != nil {
		return err
	}
	if err := d.Graph.Apply(ctx, batch); err != nil {
		return err
	}
	for _, checkpoint := range batch.Checkpoints(saved) {
		d.saved[checkpoint.Key] = checkpoint
	}
	return nil
}

func (d *database) Checkpoints(context.Context) ([]graphsink.Checkpoint, error) {
	d.transaction.Lock()
	defer d.transaction.Unlock()
	return slices.Collect(maps.Values(d.saved)), nil
}

func TestASharedConcurrentStoreWithItsOwnCheckpointsConforms(t *testing.T) {
	store := &database{saved: map[graphsink.CheckpointKey]graphsink.Checkpoint{}}
	server := check.Must(graphsink.Start(store, graphsink.WithAddress(socket(t)), graphsink.WithShared(), graphsink.WithMaxConcurrentCalls(8)))
	defer func() { check.Equal(t, server.Stop(t.Context()), nil) }()
	t.Log(output(t, sidecar(t, "conformance", "--store", server.Address())))
	check.Equal(t, len(check.Must(store.Checkpoints(t.Context()))) > 0, true)
}
