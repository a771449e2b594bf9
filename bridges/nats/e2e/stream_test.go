package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
)

// failOn fails each batch that has the node, until it is cured.
func failOn(id string, err error, cured *atomic.Bool) graphsink.StoreFunc {
	return func(_ context.Context, batch *graphsink.Batch) error {
		for _, row := range batch.Rows() {
			if row.(graphsink.Node).ID == id && !cured.Load() {
				return err
			}
		}
		return nil
	}
}

func TestABatchGoesWhenItIsFullOrHasWaited(t *testing.T) {
	r := withStream(t)
	r.publish("s.a", nodes(0, 23)...)
	sizes := make(chan int, 10)
	r.sidecar(func(_ context.Context, batch *graphsink.Batch) error {
		sizes <- batch.Len()
		return nil
	})
	bridge := r.bridge("--stream", "S", "--batch-size", "10", "--batch-wait", "1s")
	r.awaitUnacknowledged(0)
	equal(t, [3]int{<-sizes, <-sizes, <-sizes}, [3]int{10, 10, 3})
	equal(t, bridge.stop(syscall.SIGTERM), 0)
}

func TestAMessageStaysInProgressUntilTheStoreHasIt(t *testing.T) {
	r := withStream(t)
	consumer := must(r.stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "graphsink", AckWait: 3 * time.Second}))
	r.publish("s.a", node("a"))
	open := make(chan struct{})
	r.sidecar(func(ctx context.Context, _ *graphsink.Batch) error {
		select {
		case <-open:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	r.bridge("--stream", "S")
	r.awaitUnacknowledged(1)
	if _, err := consumer.Next(jetstream.FetchMaxWait(5 * time.Second)); err == nil {
		t.Fatal("the message was offered to another reader")
	}
	equal(t, r.consumer().NumAckPending, 1)
	close(open)
	r.awaitUnacknowledged(0)
	equal(t, r.countNodes(), 1)
}

func TestOutagesLoseNothing(t *testing.T) {
	r := withStream(t)
	r.publish("s.a", nodes(0, 20)...)
	equal(t, r.bridge("--stream", "S", "--stop-wait", "0s").await("waiting for the sidecar").stop(syscall.SIGTERM), 0)
	bridge := r.bridge("--stream", "S").await("waiting for the sidecar")
	sidecar := r.sidecar(nil)
	r.awaitNodes(20)
	r.awaitUnacknowledged(0)

	sidecar.stop(syscall.SIGKILL)
	r.publish("s.a", nodes(20, 40)...)
	eventually(t, func() bool { return r.consumer().NumAckPending > 0 })
	r.server.stop(syscall.SIGTERM)
	bridge.await("lost the connection")
	r.startNATS("")
	r.sidecar(nil)
	eventually(t, r.conn.IsConnected)
	r.publish("s.a", nodes(40, 60)...)
	r.awaitNodes(60)

	succeed(r.stream.DeleteConsumer(t.Context(), "graphsink"))
	r.publish("s.a", node(60))
	r.awaitNodes(61)
	r.awaitUnacknowledged(0)
}

func TestAKilledBridgeLosesNothing(t *testing.T) {
	r := withStream(t)
	must(r.stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "graphsink", AckWait: time.Second}))
	r.publish("s.a", nodes(0, 20)...)
	r.bridge("--stream", "S").await("waiting for the sidecar").stop(syscall.SIGKILL)
	r.sidecar(nil)
	r.bridge("--stream", "S")
	r.awaitNodes(20)
}

// busySink is a sidecar whose queue is full for the first three requests.
type busySink struct {
	pb.UnimplementedSinkServer
	calls, taken atomic.Int64
}

func (s *busySink) Ingest(_ context.Context, request *pb.IngestRequest) (*pb.IngestResponse, error) {
	if s.calls.Add(1) <= 3 {
		return nil, status.Error(codes.ResourceExhausted, "the queue is full")
	}
	s.taken.Add(int64(len(request.Records)))
	return &pb.IngestResponse{}, nil
}

func TestAFullQueueLosesNothing(t *testing.T) {
	r := withStream(t)
	sink, server := &busySink{}, grpc.NewServer()
	pb.RegisterSinkServer(server, sink)
	listener := must(net.Listen("unix", strings.TrimPrefix(r.address, "unix:")))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	r.publish("s.a", nodes(0, 5)...)
	bridge := r.bridge("--stream", "S")
	r.awaitUnacknowledged(0)
	equal(t, sink.taken.Load(), 5)
	equal(t, strings.Count(bridge.log(), "the queue is full"), 1)
}

func TestABadMessageBlocksNoOtherAndIsKept(t *testing.T) {
	for name, err := range map[string]error{"is refused": graphsink.Rejectf("not that one"), "failed": errors.New("not that one")} {
		t.Run(name, func(t *testing.T) {
			r := withStream(t)
			r.publish("s.a", nodes(0, 9)...)
			var cured atomic.Bool
			r.sidecar(failOn("4", err, &cured))
			r.bridge("--stream", "S").await("a message " + name).await("sequence=5").await("not that one")
			r.publish("s.a", node(9))
			r.awaitNodes(9)
			r.awaitUnacknowledged(1)
			cured.Store(true)
			r.awaitNodes(10)
			r.awaitUnacknowledged(0)
		})
	}
}

func TestRefusedMessagesAreDroppedOnRequestAndLargeBatchesAreSplit(t *testing.T) {
	r := withStream(t)
	padding := strings.Repeat(" ", 9<<20)
	r.publish("s.a", node("a")+padding, node("b")+padding, "{", node("c")+padding+padding, node("d"))
	r.sidecar(nil)
	bridge := r.bridge("--stream", "S", "--drop-refused", "--batch-size", "5", "--batch-wait", "30s")
	r.awaitUnacknowledged(0)
	equal(t, r.countNodes(), 3)
	equal(t, strings.Count(bridge.log(), "refused and dropped"), 2)
	bridge.await("16 MiB")
}

func TestWhatARecordCarries(t *testing.T) {
	r := withStream(t)
	records := make(chan graphsink.Record, 10)
	consumer := r.serve(graphsink.StartConsumer(graphsink.Consumer{OnRecord: func(_ context.Context, record graphsink.Record) (graphsink.Result, error) {
		records <- record
		return graphsink.Done(), nil
	}}, graphsink.WithAddress(":0")))
	r.sidecar(nil, "--consumer", consumer)
	r.publish("s.other", "{}")
	must(r.conn.RequestMsg(&nats.Msg{Subject: "s.a", Data: []byte("[]"), Header: nats.Header{"h": {"1", "2"}, "Nats-Subject": {"fake"}}}, time.Minute))
	r.bridge("--stream", "S", "--subject", "s.a", "--topic", "events", "--subject-as-key")
	r.awaitUnacknowledged(0)
	record, stored := <-records, must(r.stream.GetMsg(t.Context(), 2)).Time.UTC().Format(time.RFC3339Nano)
	equal(t, fmt.Sprintf("%s %s %s %s", record.Topic, record.Key, record.Value, record.Headers),
		"events s.a [] [{h 1} {h 2} {nats-subject s.a} {nats-sequence 2} {nats-timestamp "+stored+"}]")
}

func TestAConsumerThatCouldLoseMessagesIsRefused(t *testing.T) {
	r := withStream(t)
	for cause, config := range map[string]jetstream.ConsumerConfig{
		"explicit":    {AckPolicy: jetstream.AckAllPolicy},
		"max_deliver": {MaxDeliver: 3},
		"headers":     {HeadersOnly: true},
		"filter":      {FilterSubject: "s.b"},
	} {
		config.Durable = fmt.Sprint("c", len(cause))
		must(r.stream.CreateConsumer(t.Context(), config))
		equal(t, r.bridge("--stream", "S", "--subject", "s.a", "--consumer", config.Durable).await(cause).exitCode(), 1)
	}
	equal(t, r.bridge("--stream", "absent").await("stream not found").exitCode(), 1)
}

func TestAConsumerThatIsReplacedByARefusedOneIsNotPulledFrom(t *testing.T) {
	r := withStream(t)
	r.sidecar(nil)
	bridge := r.bridge("--stream", "S").await("reading the stream")
	eventually(t, func() bool { return r.consumer().NumWaiting > 0 })
	// While it is frozen, the bridge cannot create the consumer again itself.
	succeed(bridge.Process.Signal(syscall.SIGSTOP))
	succeed(r.stream.DeleteConsumer(t.Context(), "graphsink"))
	must(r.stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "graphsink", MaxDeliver: 1}))
	succeed(bridge.Process.Signal(syscall.SIGCONT))
	bridge.await("max_deliver")

	r.publish("s.a", nodes(0, 3)...)
	time.Sleep(2 * time.Second) // Time for several pulls, if it made any.
	equal(t, r.consumer().Delivered.Consumer, 0)
	succeed(r.stream.DeleteConsumer(t.Context(), "graphsink"))
	r.awaitNodes(3)
}
