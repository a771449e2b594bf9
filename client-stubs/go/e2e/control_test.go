package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

func is(t *testing.T, err, mark error) {
	t.Helper()
	if !errors.Is(err, mark) {
		t.Fatalf("got %v, want %v", err, mark)
	}
}

func TestPushWaitAndTail(t *testing.T) {
	client := run(t, pb.SinkState_SINK_STATE_CAUGHT_UP, "--push")
	edge := delta.Edge{ID: "e", Version: 2, Type: "T", From: "a", To: "b"}
	var events []*pb.TailEvent
	begun := false
	for response, err := range client.Tail(t.Context(), graphsink.TailQuery{}) {
		if events = append(events, check.Must(response, err).Events...); len(events) == 2 {
			break
		}
		if !begun {
			begun = true
			check.Equal(t, client.IngestDeltas(t.Context(), delta.Node{ID: "a", Version: 1}, edge), nil)
		}
	}
	check.Equal(t, []string{events[0].GetNode().GetId(), events[1].GetEdge().GetId()}, []string{"a", "e"})
	check.Equal(t, client.Wait(t.Context()), nil)
	check.Equal(t, client.WaitForNode(t.Context(), "a", 1), nil)
	check.Equal(t, client.WaitForEdge(t.Context(), graphsink.EdgeKey{ID: "e", Type: "T", From: "a", To: "b"}, 2), nil)
	brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	is(t, client.WaitForNode(brief, "a", 2), context.DeadlineExceeded)

	good := graphsink.PushedRecord{Value: check.Must(edge.Record()).Value}
	check.Equal(t, check.Must(client.Ingest(t.Context(), good, graphsink.PushedRecord{})), 1)
	_, err := client.Ingest(t.Context(), good, graphsink.PushedRecord{Value: []byte("{}")})
	is(t, err, graphsink.ErrRefused)
	check.Contains(t, err, "record 2")
	_, err = client.Ingest(t.Context(), graphsink.PushedRecord{Topic: "\xff"})
	is(t, err, graphsink.ErrRefused)
	_, err = client.Ingest(t.Context(), graphsink.PushedRecord{Value: make([]byte, 70<<20)})
	is(t, err, graphsink.ErrTooLarge)
	_, err = client.Ingest(t.Context(), make([]graphsink.PushedRecord, 100_001)...)
	is(t, err, graphsink.ErrTooLarge)

	check.Equal(t, client.Pause(t.Context()), nil)
	check.Equal(t, check.Must(client.Status(t.Context())).State, pb.SinkState_SINK_STATE_PAUSED)
	check.Equal(t, client.Resume(t.Context()), nil)
	check.Equal(t, check.Must(client.Status(t.Context())).State, pb.SinkState_SINK_STATE_CAUGHT_UP)
}

func TestAnAbsentSidecarIsUnavailable(t *testing.T) {
	client := check.Must(graphsink.NewClient(socket(t)))
	defer client.Close()
	is(t, client.IngestDeltas(t.Context(), delta.Node{ID: "a"}), graphsink.ErrUnavailable)
}

func TestAConsumerHoldsARejectedRecordUntilItIsSkipped(t *testing.T) {
	events := filepath.Join(t.TempDir(), "events.jsonl")
	lines := `{"cart":"c1","product":"p1"}` + "\n" + `{"cart":7}` + "\n" + `{"cart":"c1"}` + "\n" + `{"cart":"c1","product":"p2"}` + "\n"
	check.Equal(t, os.WriteFile(events, []byte(lines), 0o600), nil)
	client := run(t, pb.SinkState_SINK_STATE_HELD, "--file", events, "--consumer", "command", "--", build(t, sdk+"/examples/consumer"))
	status := check.Must(client.Status(t.Context()))
	failure := status.Partitions[0].Failure
	check.Equal(t, []any{failure.Line, failure.Blamed, status.Consumer.Problem}, []any{int64(2), true, ""})
	check.Contains(t, failure.Reason, "not a cart event")

	_, err := client.Skip(t.Context(), graphsink.Position{Offset: failure.Offset + 1})
	is(t, err, graphsink.ErrWrongState)
	check.Equal(t, check.Must(client.Skip(t.Context(), graphsink.Position{Offset: failure.Offset})).Failure.Line, 2)
	check.Equal(t, client.WaitForRecord(t.Context(), graphsink.Position{Offset: failure.Offset + 2}), nil)
	check.Equal(t, len(check.Must(client.Neighbors(t.Context(), graphsink.NeighborsQuery{NodeID: "cart:c1"})).Nodes), 2)
	status = check.Must(client.Status(t.Context()))
	check.Equal(t, []any{status.Counts.Skipped, status.Counts.PassedOver, status.Ready}, []any{int64(1), int64(1), true})

	is(t, client.WaitForRecord(t.Context(), graphsink.Position{Partition: 9}), graphsink.ErrNotFound)
	is(t, client.IngestDeltas(t.Context(), delta.Node{ID: "a"}), graphsink.ErrWrongState)
}
