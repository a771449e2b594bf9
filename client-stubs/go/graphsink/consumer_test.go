package graphsink_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

func serveConsumer(t *testing.T, handler graphsink.Handler, options ...graphsink.Option) pb.ConsumerClient {
	t.Setenv("GRAPHSINK_CONSUMER", ":0")
	options = append(options, graphsink.WithLogger(slog.New(slog.DiscardHandler)))
	return pb.NewConsumerClient(dial(t, check.Must(graphsink.StartConsumer(graphsink.Consumer{OnRecord: handler}, options...))))
}

func records(values ...string) *pb.ConsumeRequest {
	request := &pb.ConsumeRequest{}
	for _, value := range values {
		request.Records = append(request.Records, &pb.ConsumedRecord{Value: []byte(value)})
	}
	return request
}

func TestAHandlerGetsTheRecordAndItsResultIsSentWhole(t *testing.T) {
	got := make(chan graphsink.Record, 1)
	consumer := serveConsumer(t, func(_ context.Context, r graphsink.Record) (graphsink.Result, error) {
		got <- r
		empty := graphsink.Message{Key: []byte{}, Value: []byte{}, Headers: r.Headers}
		return graphsink.Produce(delta.NodeTombstone{ID: "a"}).And(graphsink.Message{}, empty), nil
	})
	request := &pb.ConsumeRequest{Topic: "t", Partition: 2, Records: []*pb.ConsumedRecord{{}, {
		Key: []byte{}, Value: []byte("v"), Subject: "s", Offset: 3, TimestampMs: 4, Headers: []*pb.Header{{Name: "h", Value: []byte("x")}},
	}}}
	results := check.Must(consumer.Consume(t.Context(), request)).Results
	check.Equal(t, <-got, graphsink.Record{
		Topic: "t", Partition: 2, Offset: 3, Timestamp: time.UnixMilli(4).UTC(), Key: []byte{}, Value: []byte("v"), Subject: "s",
		Headers: []delta.Header{{Key: "h", Value: []byte("x")}},
	})
	check.Equal(t, []pb.Outcome{results[0].Outcome, results[1].Outcome}, []pb.Outcome{pb.Outcome_OUTCOME_IGNORE, pb.Outcome_OUTCOME_PRODUCE})
	check.Equal(t, string(results[1].Deltas[0]), `{"kind":"tombstone","element":"node","id":"a","version":0}`)
	unset, empty := results[1].Messages[0], results[1].Messages[1]
	check.Equal(t, [][]byte{unset.Key, unset.Value, empty.Key, empty.Value, empty.Headers[0].Value}, [][]byte{nil, nil, {}, {}, []byte("x")})
}

func TestAFailureEndsTheBatchAtItsRecord(t *testing.T) {
	cases := map[string]struct {
		result graphsink.Result
		err    error
	}{
		"*errors.errorString: no": {result: graphsink.Done(), err: errors.New("no")},
		"never":                   {err: graphsink.Rejectf("never")},
		"no outcome":              {},
		"return Produce":          {result: graphsink.Ignore().And(graphsink.Message{})},
		"id is empty":             {result: graphsink.Produce(delta.Node{})},
		"a delta is nil":          {result: graphsink.Produce(nil)},
		"panic":                   {result: graphsink.Produce((*delta.Node)(nil))},
		"not UTF-8":               {result: graphsink.ProduceMessages(graphsink.Message{Headers: []delta.Header{{Key: "\xff"}}})},
	}
	consumer := serveConsumer(t, func(_ context.Context, r graphsink.Record) (graphsink.Result, error) {
		if c, ok := cases[string(r.Value)]; ok {
			return c.result, c.err
		}
		return graphsink.Done(), nil
	})
	for reason := range cases {
		results := check.Must(consumer.Consume(t.Context(), records("fine", reason, "fine"))).Results
		want := pb.Outcome_OUTCOME_FAILED
		if reason == "never" {
			want = pb.Outcome_OUTCOME_REJECTED
		}
		check.Equal(t, len(results), 2)
		check.Equal(t, []pb.Outcome{results[0].Outcome, results[1].Outcome}, []pb.Outcome{pb.Outcome_OUTCOME_DONE, want})
		check.Contains(t, results[1].Reason, reason)
	}
}

func TestHandlersOverlapOnlyIfAsked(t *testing.T) {
	for limit, options := range map[int][]graphsink.Option{1: nil, 3: {graphsink.WithMaxConcurrentCalls(3)}} {
		handlers := newGate()
		consumer := serveConsumer(t, func(ctx context.Context, _ graphsink.Record) (graphsink.Result, error) {
			return graphsink.Done(), handlers.Apply(ctx, nil)
		}, options...)
		for range limit {
			go func() { _, _ = consumer.Consume(t.Context(), records("x")) }()
			<-handlers.entered
		}
		brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := consumer.Consume(brief, records("x"))
		cancel()
		check.Equal(t, status.Code(err), codes.DeadlineExceeded)
		check.Equal(t, len(handlers.entered), 0)
		check.Must(consumer.Status(t.Context(), &pb.ConsumerStatusRequest{}))
		close(handlers.leave)
	}
}

func TestStartConsumerSaysWhatIsWrong(t *testing.T) {
	t.Setenv("GRAPHSINK_CONSUMER", "")
	consumer := graphsink.Consumer{}
	_, err := graphsink.StartConsumer(consumer)
	check.Contains(t, err, "OnRecord is nil")
	consumer.OnRecord = func(context.Context, graphsink.Record) (graphsink.Result, error) { return graphsink.Done(), nil }
	_, err = graphsink.StartConsumer(consumer)
	check.Contains(t, err, "GRAPHSINK_CONSUMER")
	_, err = graphsink.StartConsumer(consumer, graphsink.WithAddress(":0"), graphsink.WithShared())
	check.Contains(t, err, "for stores")
}
