package graphsink

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"

	"graphsink.example/graphsink.git/client-stubs/go/internal/secure"
)

// Option configures [Serve], [Start], [ServeConsumer] or [StartConsumer].
type Option func(*config)

type config struct {
	address, name                string
	shared                       bool
	calls, batchRows, batchBytes int
	log                          *slog.Logger
	files                        secure.Files
	socketMode                   fs.FileMode
}

// WithAddress serves at unix:PATH, HOST:PORT, or :PORT on loopback, in place of GRAPHSINK_STORE or
// GRAPHSINK_CONSUMER.
func WithAddress(address string) Option { return func(c *config) { c.address = address } }

// WithName names the store in the sidecar's status. The default is the program's name.
func WithName(name string) Option { return func(c *config) { c.name = name } }

// WithShared says that other sidecars write to the same database, so that they split the partitions
// between them. The store must be a [Checkpointer], and right under concurrent writers.
func WithShared() Option { return func(c *config) { c.shared = true } }

// WithMaxConcurrentCalls lets that many calls of Apply overlap. They may touch the same elements.
// The default is 1, and the sidecar makes 32 at most. For a consumer it lets that many handlers
// overlap, each on another partition unless the sidecar gave up on a call that still runs.
func WithMaxConcurrentCalls(calls int) Option { return func(c *config) { c.calls = calls } }

// WithBatchRows asks for at most that many rows in a batch. The default is no limit.
func WithBatchRows(rows int) Option { return func(c *config) { c.batchRows = rows } }

// WithBatchBytes asks for at most that many bytes in a batch: 1 MiB by default, and 16 MiB at most.
func WithBatchBytes(bytes int) Option { return func(c *config) { c.batchBytes = bytes } }

// WithLogger logs failures there, in place of [slog.Default].
func WithLogger(log *slog.Logger) Option { return func(c *config) { c.log = log } }

// WithTLS serves TCP over TLS, in place of GRAPHSINK_SERVE_CERT and GRAPHSINK_SERVE_KEY. Like every
// file of these options, they are read again when they change.
func WithTLS(certFile, keyFile string) Option {
	return func(c *config) { c.files.Cert, c.files.Key = certFile, keyFile }
}

// WithClientCA admits callers whose certificate is from that CA, in place of GRAPHSINK_SERVE_CLIENT_CA.
func WithClientCA(file string) Option { return func(c *config) { c.files.CA = file } }

// WithTokenFile admits callers who have the token in that file, in place of GRAPHSINK_STORE_TOKEN_FILE.
func WithTokenFile(file string) Option { return func(c *config) { c.files.Token = file } }

// WithSocketMode sets who may use a Unix socket, in place of GRAPHSINK_SOCKET_MODE. The default is 0o600.
func WithSocketMode(mode fs.FileMode) Option { return func(c *config) { c.socketMode = mode } }

// configure does what stores and consumers share. The variable holds the default address.
func configure(variable string, options []Option) (config, error) {
	modeText := cmp.Or(os.Getenv("GRAPHSINK_SOCKET_MODE"), "600")
	mode, err := strconv.ParseUint(modeText, 8, 9)
	if err != nil {
		return config{}, fmt.Errorf("GRAPHSINK_SOCKET_MODE is %q; give an octal mode, such as 660", modeText)
	}
	c := config{
		address:    os.Getenv(variable),
		name:       filepath.Base(os.Args[0]),
		calls:      1,
		log:        slog.Default(),
		socketMode: fs.FileMode(mode),
		files: secure.Files{
			CA:    os.Getenv("GRAPHSINK_SERVE_CLIENT_CA"),
			Cert:  os.Getenv("GRAPHSINK_SERVE_CERT"),
			Key:   os.Getenv("GRAPHSINK_SERVE_KEY"),
			Token: os.Getenv("GRAPHSINK_STORE_TOKEN_FILE"),
		},
	}
	for _, option := range options {
		option(&c)
	}
	switch {
	case c.address == "":
		return c, fmt.Errorf("no address to serve at: let `graphsink run ... -- COMMAND` start this program, set %s or use WithAddress", variable)
	case c.calls < 1 || c.calls > math.MaxInt32:
		return c, fmt.Errorf("WithMaxConcurrentCalls(%d) is out of range; the least is 1", c.calls)
	case c.socketMode > fs.ModePerm || c.socketMode&0o600 != 0o600:
		return c, fmt.Errorf("the socket mode %o must let the owner read and write, as 600 and 660 do", uint32(c.socketMode))
	}
	return c, nil
}

func configureConsumer(consumer Consumer, options []Option) (config, error) {
	c, err := configure("GRAPHSINK_CONSUMER", options)
	switch {
	case consumer.OnRecord == nil:
		return c, errors.New("the consumer's OnRecord is nil")
	case c.shared || c.batchRows != 0 || c.batchBytes != 0:
		return c, errors.New("WithShared, WithBatchRows and WithBatchBytes are for stores, not consumers")
	}
	return c, err
}

func configureStore(store Store, options []Option) (config, error) {
	c, err := configure("GRAPHSINK_STORE", options)
	_, ownsCheckpoints := store.(Checkpointer)
	switch {
	case store == nil:
		return c, errors.New("the store is nil")
	case err != nil:
		return c, err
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
