package consumertest_test

import (
	"context"
	"testing"

	"graphsink.example/graphsink.git/client-stubs/go/consumertest"
	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

func TestAFeedFillsInWhatTheSidecarWould(t *testing.T) {
	graph := graphsink.NewGraph()
	feed := consumertest.NewFeed(graphsink.Consumer{
		OnRecord: func(_ context.Context, r graphsink.Record) (graphsink.Result, error) {
			return graphsink.Produce(delta.Node{ID: r.Subject, Version: r.Offset}).And(graphsink.Message{Value: r.Value}), nil
		},
		OnDeletion: func(_ context.Context, r graphsink.Record) (graphsink.Result, error) {
			return graphsink.Produce(delta.NodeTombstone{ID: r.Subject, Version: r.Offset}), nil
		},
	}, graph)
	headers := []delta.Header{{Key: "ce-subject", Value: []byte("a")}}
	result := check.Must(feed.Send(t.Context(), graphsink.Record{Key: []byte("k"), Value: []byte("v"), Headers: headers}))
	check.Equal(t, result.Messages, []graphsink.Message{{Key: []byte("a"), Value: []byte("v"), Headers: headers}})
	_, found := graph.Node("a")
	check.Equal(t, found, true)

	_, err := feed.Send(t.Context(), graphsink.Record{Key: []byte("\xff"), Value: []byte("v")})
	check.Contains(t, err, "id is empty")
	check.Equal(t, feed.Offset, 1)

	check.Must(feed.Send(t.Context(), graphsink.Record{Key: []byte("a")}))
	_, found = graph.Node("a")
	check.Equal(t, found, false)
}
