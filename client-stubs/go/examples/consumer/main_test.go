package main

import (
	"testing"

	"graphsink.example/graphsink.git/client-stubs/go/consumertest"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

func TestAnEventBecomesAnEdge(t *testing.T) {
	graph := graphsink.NewGraph()
	feed := consumertest.NewFeed(graphsink.Consumer{OnRecord: onRecord}, graph)
	if _, err := feed.Send(t.Context(), graphsink.Record{Value: []byte(`{"cart":"c1","product":"p9"}`)}); err != nil {
		t.Fatal(err)
	}
	if _, found := graph.Node("product:p9"); !found {
		t.Error("the product is missing")
	}
}
