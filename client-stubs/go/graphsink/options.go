package graphsink

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"reflect"
)

// Option configures [Serve] or [Start].
type Option func(*config)

type config struct {
	address, name                string
	shared                       bool
	calls, batchRows, batchBytes int
	log                          *slog.Logger
}

// WithAddress serves at unix:PATH, HOST:PORT, or :PORT on loopback, in place of GRAPHSINK_STORE.
func WithAddress(address string) Option { return func(c *config) { c.address = address } }

// WithName names the store in the sidecar's status. The default is the program's name.
func WithName(name string) Option { return func(c *config) { c.name = name } }

// WithShared says that other sidecars write to the same database, so that they split the partitions
// between them. The store must be a [Checkpointer], and right under concurrent writers.
func WithShared() Option { return func(c *config) { c.shared = true } }

// WithMaxConcurrentCalls lets that many calls of Apply overlap. They may touch the same elements.
// The default is 1, and the sidecar makes 32 at most.
func WithMaxConcurrentCalls(calls int) Option { return func(c *config) { c.calls = calls } }

// WithBatchRows asks for at most that many rows in a batch. The default is no limit.
func WithBatchRows(rows int) Option { return func(c *config) { c.batchRows = rows } }

// WithBatchBytes asks for at most that many bytes in a batch: 1 MiB by default, and 16 MiB at most.
func WithBatchBytes(bytes int) Option { return func(c *config) { c.batchBytes = bytes } }

// WithLogger logs the store's failures there, in place of [slog.Default].
func WithLogger(log *slog.Logger) Option { return func(c *config) { c.log = log } }

func configure(store Store, options []Option) (config, error) {
	c := config{
		address: os.Getenv("GRAPHSINK_STORE"),
		name:    filepath.Base(os.Args[0]),
		calls:   1,
		log:     slog.Default(),
	}
	for _, option := range options {
		option(&c)
	}
	_, ownsCheckpoints := store.(Checkpointer)
	switch {
	case store == nil:
		return c, errors.New("the store is nil")
	case c.address == "":
		return c, errors.New("no address to serve at: start the store with `graphsink run ... -- COMMAND`, set GRAPHSINK_STORE or use WithAddress")
	case c.calls < 1 || c.calls > math.MaxInt32:
		return c, fmt.Errorf("WithMaxConcurrentCalls(%d) is out of range; the least is 1", c.calls)
	case c.batchRows < 0 || c.batchRows > math.MaxInt32:
		return c, fmt.Errorf("WithBatchRows(%d) is out of range", c.batchRows)
	case c.batchBytes < 0 || c.batchBytes > 16<<20:
		return c, fmt.Errorf("WithBatchBytes(%d) is out of range; the most is 16 MiB", c.batchBytes)
	case !ownsCheckpoints && hasCheckpointsMethod(store):
		return c, fmt.Errorf("%T has a Checkpoints method but is not a Checkpointer; check the signature, and pass a pointer if the method needs one", store)
	case c.shared && !ownsCheckpoints:
		return c, errors.New("a shared store must be a Checkpointer: checkpoints kept in one process would be unseen by the other sidecars")
	}
	return c, nil
}

// A near miss compiles, and the store would then replay everything at each restart without a word.
func hasCheckpointsMethod(store Store) bool {
	t := reflect.TypeOf(store)
	if t.Kind() != reflect.Pointer {
		t = reflect.PointerTo(t)
	}
	_, found := t.MethodByName("Checkpoints")
	return found
}
