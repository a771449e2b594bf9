// Package e2e runs the bridge's program between a real nats-server and the real sidecar.
package e2e

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

var (
	build         = must(filepath.Abs("../../../build"))
	bridgeProgram = build + "/bin/graphsink-nats"
	quiet         = graphsink.WithLogger(slog.New(slog.DiscardHandler))
)

func must[T any](value T, err error) T {
	succeed(err)
	return value
}

func succeed(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out")
		}
	}
}

type process struct {
	*exec.Cmd
	t       *testing.T
	logFile string
}

func (p process) log() string { return string(must(os.ReadFile(p.logFile))) }

func (p process) await(text string) process {
	p.t.Helper()
	eventually(p.t, func() bool { return strings.Contains(p.log(), text) })
	return p
}

func (p process) exitCode() int {
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

func (p process) stop(signal syscall.Signal) int {
	succeed(p.Process.Signal(signal))
	return p.exitCode()
}

type rig struct {
	t       *testing.T
	folder  string
	address string // The sidecar's.
	port    string // NATS's.
	server  process
	conn    *nats.Conn
	stream  jetstream.Stream
	graph   *graphsink.Graph
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	folder := must(os.MkdirTemp("", "graphsink")) // t.TempDir is too long for a socket.
	t.Cleanup(func() { os.RemoveAll(folder) })
	return &rig{t: t, folder: folder, address: "unix:" + folder + "/sink", graph: graphsink.NewGraph()}
}

// withStream starts NATS with the stream S, which takes the subjects s.>.
func withStream(t *testing.T) *rig {
	r := newRig(t)
	r.startNATS("")
	r.conn = must(nats.Connect(r.url(), nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond), nats.Timeout(time.Minute)))
	t.Cleanup(r.conn.Close)
	r.stream = must(must(jetstream.New(r.conn)).CreateStream(t.Context(), jetstream.StreamConfig{Name: "S", Subjects: []string{"s.>"}}))
	return r
}

func (r *rig) start(program string, arguments ...string) process {
	log := must(os.CreateTemp(r.folder, "log"))
	defer log.Close()
	p := process{exec.CommandContext(r.t.Context(), program, arguments...), r.t, log.Name()}
	p.Stdout, p.Stderr, p.Env = log, log, []string{}
	succeed(p.Start())
	r.t.Cleanup(func() {
		if p.exitCode(); r.t.Failed() {
			r.t.Logf("%s\n%.3000s", p, p.log())
		}
	})
	return p
}

// file saves text as a Windows editor would.
func (r *rig) file(name, text string) string {
	return r.plainFile(name, "\ufeff"+strings.ReplaceAll(text+"\n", "\n", "\r\n"))
}

func (r *rig) plainFile(name, text string) string {
	path := filepath.Join(r.folder, name)
	succeed(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// startNATS keeps the port and the data of the one before.
func (r *rig) startNATS(config string) {
	r.server = r.start(build+"/nats/nats-server", "-a", "127.0.0.1", "-p", cmp.Or(r.port, "-1"),
		"-js", "-sd", r.folder, "-c", r.plainFile("nats.conf", "max_payload: 20MB\n"+config)).await("Server is ready")
	r.port = regexp.MustCompile(`client connections on 127.0.0.1:(\d+)`).FindStringSubmatch(r.server.log())[1]
}

func (r *rig) url() string { return "nats://127.0.0.1:" + r.port }

func (r *rig) bridge(arguments ...string) process {
	return r.start(bridgeProgram, append([]string{"--url", r.url(), "--address", r.address}, arguments...)...)
}

func (r *rig) serve(server *graphsink.Server, err error) string {
	succeed(err)
	r.t.Cleanup(func() { _ = server.Stop(context.Background()) })
	return server.Address()
}

// sidecar fills r.graph. If before is not nil, it sees each batch first and may fail it.
func (r *rig) sidecar(before graphsink.StoreFunc, arguments ...string) process {
	store := r.serve(graphsink.Start(graphsink.StoreFunc(func(ctx context.Context, batch *graphsink.Batch) error {
		if before != nil && batch.Len() > 0 {
			if err := before(ctx, batch); err != nil {
				return err
			}
		}
		return r.graph.Apply(ctx, batch)
	}), graphsink.WithAddress(":0"), quiet))
	program := cmp.Or(os.Getenv("GRAPHSINK_TEST_BINARY"), build+"/bin/graphsink")
	return r.start(program, append([]string{"run", "--push", "--store", store, "--listen", r.address}, arguments...)...)
}

func node(id any) string { return fmt.Sprintf(`{"kind":"node","id":"%v","version":1}`, id) }

func nodes(from, to int) (values []string) {
	for id := from; id < to; id++ {
		values = append(values, node(id))
	}
	return values
}

func (r *rig) publish(subject string, values ...string) {
	for _, value := range values {
		if strings.HasPrefix(subject, "s.") {
			must(r.conn.Request(subject, []byte(value), time.Minute)) // The stream's answer.
		} else {
			succeed(r.conn.Publish(subject, []byte(value)))
		}
	}
	succeed(r.conn.FlushTimeout(time.Minute))
}

func (r *rig) countNodes() (count int) {
	for range r.graph.Nodes() {
		count++
	}
	return count
}

func (r *rig) awaitNodes(count int) {
	r.t.Helper()
	eventually(r.t, func() bool { return r.countNodes() == count })
}

func (r *rig) consumer() *jetstream.ConsumerInfo {
	consumer, err := r.stream.Consumer(r.t.Context(), "graphsink")
	if err != nil {
		return &jetstream.ConsumerInfo{NumAckPending: -1}
	}
	return consumer.CachedInfo()
}

// awaitUnacknowledged waits until all is delivered, and that many messages are not acknowledged.
func (r *rig) awaitUnacknowledged(count int) {
	r.t.Helper()
	eventually(r.t, func() bool {
		info := r.consumer()
		return info.NumPending == 0 && info.NumAckPending == count
	})
}
