// Package e2e tests the SDK against the real sidecar, and from outside the checkout.
package e2e

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

var (
	root    = check.Must(filepath.Abs("../../.."))
	sdk     = filepath.Join(root, "client-stubs/go")
	example = filepath.Join(root, "examples/smallest-store/go")
	shop    = filepath.Join(root, "examples/demo/shop.jsonl")
)

func sidecar(t *testing.T, arguments ...string) *exec.Cmd {
	binary := cmp.Or(os.Getenv("GRAPHSINK_TEST_BINARY"), filepath.Join(root, "build/bin/graphsink"))
	return exec.CommandContext(t.Context(), binary, arguments...)
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, text)
	}
	return string(text)
}

func build(t *testing.T, folder string) string {
	program := filepath.Join(t.TempDir(), "store")
	output(t, exec.Command("go", "-C", folder, "build", "-o", program))
	return program
}

// socket is shorter than a path under t.TempDir, which holds the test's name.
func socket(t *testing.T) string {
	folder := check.Must(os.MkdirTemp("", "graphsink"))
	t.Cleanup(func() { os.RemoveAll(folder) })
	return "unix:" + filepath.Join(folder, "s")
}

func background(t *testing.T, command *exec.Cmd) {
	check.Equal(t, command.Start(), nil)
	t.Cleanup(func() { _ = command.Wait() }) // The test's context has killed it.
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out")
		}
	}
}

// follow runs the shop's deltas into a store, and returns when the sidecar is in the given state.
func follow(t *testing.T, store graphsink.Store, state pb.SinkState) *graphsink.Client {
	server := check.Must(graphsink.Start(store, graphsink.WithAddress(socket(t))))
	t.Cleanup(func() { check.Equal(t, server.Stop(context.Background()), nil) })
	return run(t, state, "--file", shop, "--store", server.Address())
}

// run starts a sidecar, and returns when it is in the given state.
func run(t *testing.T, state pb.SinkState, arguments ...string) *graphsink.Client {
	t.Setenv("GRAPHSINK_ADDRESS", socket(t))
	command := sidecar(t, append([]string{"run", "--listen", os.Getenv("GRAPHSINK_ADDRESS")}, arguments...)...)
	command.Env = append(os.Environ(), "TMPDIR="+filepath.Dir(strings.TrimPrefix(socket(t), "unix:")))
	background(t, command)
	client := check.Must(graphsink.NewClient(""))
	t.Cleanup(func() { client.Close() })
	eventually(t, func() bool {
		status, _ := client.Status(t.Context())
		return status.GetState() == state
	})
	return client
}

func printsTheShop(t *testing.T, program string) {
	text := output(t, sidecar(t, "run", "--file", shop, "--once", "--listen", socket(t), "--", program))
	check.Contains(t, text, "graphsink.Node {ID:product:kettle Version:1 Labels:[Product]")
	check.Contains(t, text, "graphsink.EdgeTombstone")
}

func TestTheSmallestStore(t *testing.T) { printsTheShop(t, build(t, example)) }

func TestTheReadmeShowsOnlyTestedCode(t *testing.T) {
	var tested []byte
	for _, path := range []string{example + "/main.go", sdk + "/examples/consumer/main.go", sdk + "/examples/consumer/main_test.go"} {
		tested = append(tested, check.Must(os.ReadFile(path))...)
	}
	snippets := strings.Split(string(check.Must(os.ReadFile(sdk+"/README.md"))), "```go\n")[1:]
	check.Equal(t, len(snippets) > 0, true)
	for _, snippet := range snippets {
		code, _, _ := strings.Cut(snippet, "```")
		check.Contains(t, string(tested), code)
	}
}

func TestASignalStopsAStoreCleanly(t *testing.T) {
	program := build(t, example)
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		address := socket(t)
		t.Setenv("GRAPHSINK_STORE", address)
		store := exec.CommandContext(t.Context(), program)
		background(t, store)
		listening := func() bool {
			_, err := os.Stat(strings.TrimPrefix(address, "unix:"))
			return err == nil
		}
		eventually(t, listening)
		second, _ := exec.CommandContext(t.Context(), program).CombinedOutput()
		check.Contains(t, string(second), "in use")
		check.Equal(t, store.Process.Signal(signal), nil)
		check.Equal(t, store.Wait(), nil)
		check.Equal(t, listening(), false)
	}
}

func TestAPanicOnOneDeltaHoldsAtItsLine(t *testing.T) {
	client := follow(t, graphsink.StoreFunc(func(_ context.Context, batch *graphsink.Batch) error {
		for _, row := range batch.Rows() {
			if node, ok := row.(graphsink.Node); ok && node.ID == "shop:north" {
				panic("no shops here")
			}
		}
		return nil
	}), pb.SinkState_SINK_STATE_HELD)
	partition := check.Must(client.Status(t.Context())).Partitions[0]
	check.Equal(t, []int64{partition.Position, partition.Failure.Line}, []int64{3, 4})
	check.Equal(t, partition.Failure.Blamed, false)
	text, _ := sidecar(t, "status").CombinedOutput()
	check.Contains(t, string(text), "no shops here")
}

func TestTheClient(t *testing.T) {
	graph := graphsink.NewGraph()
	client := follow(t, graph, pb.SinkState_SINK_STATE_CAUGHT_UP)
	updates := 0
	for status, err := range client.Watch(t.Context(), 100*time.Millisecond) {
		check.Equal(t, check.Must(status, err).Counts.Applied+status.Counts.Stale, 16)
		if updates++; updates == 2 {
			break
		}
	}
	check.Equal(t, updates, 2)

	get := graphsink.GetQuery{NodeIDs: []string{"cart:c1", "absent"}, Edges: []graphsink.EdgeKey{{ID: "at:c1"}}}
	found := check.Must(client.Get(t.Context(), get))
	check.Equal(t, found, check.Must(graph.Get(t.Context(), get)))
	check.Equal(t, check.Must(found.Nodes[0].Properties.Map()), map[string]any{"open": false, "lines": int64(2)})
	check.Equal(t, found.Edges[0].To, "shop:north")

	lines := graphsink.NeighborsQuery{NodeID: "cart:c1", Direction: graphsink.Out, Types: []string{"CONTAINS"}}
	check.Equal(t, len(check.Must(client.Neighbors(t.Context(), lines)).Nodes), 2)
	_, err := client.Neighbors(t.Context(), graphsink.NeighborsQuery{NodeID: "absent"})
	check.Equal(t, errors.Is(err, graphsink.ErrNotFound), true)

	var scanned []graphsink.Element
	for element, err := range client.Scan(t.Context(), graphsink.ScanQuery{Labels: []string{"Shop"}, Types: []string{"OPENED_AT"}}) {
		scanned = append(scanned, check.Must(element, err))
	}
	north, _ := graph.Node("shop:north")
	check.Equal(t, scanned, []graphsink.Element{north, found.Edges[0]})
}
