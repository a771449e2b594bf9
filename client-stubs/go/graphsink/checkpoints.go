package graphsink

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// CheckpointKey identifies a checkpoint by all four of its fields.
type CheckpointKey struct {
	SinkName    string
	SinkVersion int32
	SourceID    string
	Partition   int32
}

// Checkpoint is how far one partition has been applied. Save it whole, and return it unchanged.
type Checkpoint struct {
	Key CheckpointKey
	// Everything before it is in the store.
	Position   int64
	SourceName string
	// Opaque. All 64 bits matter.
	Mark int64
}

// Range is the part of one partition that a batch covers: [From, Checkpoint.Position).
type Range struct {
	From       int64
	Checkpoint Checkpoint
}

// Check returns an [ErrBehind] if the store lacks something that came before the batch. Apply must
// then change nothing and return it. saved needs only the checkpoints under the keys of b.Ranges.
func (b *Batch) Check(saved []Checkpoint) error {
	at := positions(saved)
	for _, r := range b.Ranges {
		if key := r.Checkpoint.Key; at[key] < r.From {
			return fmt.Errorf("%w: partition %d of %q is at %d, and the batch starts at %d",
				ErrBehind, key.Partition, r.Checkpoint.SourceName, at[key], r.From)
		}
	}
	return nil
}

// Checkpoints gives those to save with the rows, leaving out any that would move one in saved back.
// A shared store locks the saved ones as it reads them, or another writer could move them meanwhile.
func (b *Batch) Checkpoints(saved []Checkpoint) []Checkpoint {
	at := positions(saved)
	var moved []Checkpoint
	for _, r := range b.Ranges {
		if r.Checkpoint.Position >= at[r.Checkpoint.Key] {
			moved = append(moved, r.Checkpoint)
		}
	}
	return moved
}

func positions(checkpoints []Checkpoint) map[CheckpointKey]int64 {
	at := make(map[CheckpointKey]int64, len(checkpoints))
	for _, checkpoint := range checkpoints {
		at[checkpoint.Key] = checkpoint.Position
	}
	return at
}

// checkpointedStore is a store with its checkpoints, whoever keeps them.
type checkpointedStore interface {
	Store
	Checkpointer
}

// memoryCheckpoints keeps the checkpoints of a store that has none of its own.
type memoryCheckpoints struct {
	store Store
	mu    sync.Mutex // Guards saved, and is never held while the store runs.
	saved map[CheckpointKey]Checkpoint
}

func (m *memoryCheckpoints) Apply(ctx context.Context, batch *Batch) error {
	m.mu.Lock()
	err := batch.Check(m.savedFor(batch))
	m.mu.Unlock()
	if err != nil {
		return err
	}
	if err := m.store.Apply(ctx, batch); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, checkpoint := range batch.Checkpoints(m.savedFor(batch)) {
		m.saved[checkpoint.Key] = checkpoint
	}
	return nil
}

func (m *memoryCheckpoints) savedFor(batch *Batch) []Checkpoint {
	return convert(batch.Ranges, func(r Range) Checkpoint { return m.saved[r.Checkpoint.Key] })
}

func (m *memoryCheckpoints) Checkpoints(context.Context) ([]Checkpoint, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.saved)), nil
}
