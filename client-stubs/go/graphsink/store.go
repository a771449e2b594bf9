// Package graphsink serves a store or a consumer to the graphsink sidecar, and talks to the sidecar.
//
// A store is one method, [Store.Apply], and one call to [Serve] it. It gains an ability by also
// implementing [Checkpointer], [StatusReporter] or [Reader]. [Graph] is a ready store in memory.
//
// A [Consumer] turns records into deltas, and [ServeConsumer] serves it. A [Client] calls the sidecar.
package graphsink

import "context"

// Store takes graph deltas.
type Store interface {
	// Apply applies each row whose version is higher than its element's. Any row may arrive twice.
	// Calls never overlap, unless [WithMaxConcurrentCalls] allows it.
	//
	// ctx ends when the sidecar gives up on the call. After an error or a panic the sidecar sends
	// the rows again; [ErrRejected], [ErrConflict] and [ErrBehind] tell it how.
	Apply(ctx context.Context, batch *Batch) error
}

// StoreFunc makes a function a [Store].
type StoreFunc func(ctx context.Context, batch *Batch) error

// Apply calls f.
func (f StoreFunc) Apply(ctx context.Context, batch *Batch) error { return f(ctx, batch) }

// Checkpointer is a store that keeps its checkpoints with its data, and so resumes after a restart.
// In the rows' transaction, its Apply reads the saved checkpoints, passes them to [Batch.Check],
// and saves what [Batch.Checkpoints] gives. For any other store the SDK keeps them in memory.
type Checkpointer interface {
	// Checkpoints reads every saved checkpoint, of any sink. It is called about once a second, also
	// while Apply runs. An error means that the store is not serving.
	Checkpoints(ctx context.Context) ([]Checkpoint, error)
}

// StatusReporter is a store that reports on itself. Any other is always serving.
type StatusReporter interface {
	// Status is called about once a second, also while Apply runs, and has 5 seconds. An error means
	// that the store is not serving, and its text is the detail.
	Status(ctx context.Context) (Status, error)
}

// Status is a store's report, which the sidecar shows in its own.
type Status struct {
	// While it is false the sidecar waits, and holds no partition.
	Serving bool
	// For people. It is logged, so keep secrets out.
	Detail string
	// Leave it nil if counting is slow.
	Counts *Counts
}

// Counts includes placeholders and deleted elements.
type Counts struct{ Nodes, Edges int64 }
