// Command consumer turns events such as {"cart":"c1","product":"p9"} into edges.
package main

import (
	"context"
	"encoding/json"
	"log"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

func onRecord(_ context.Context, record graphsink.Record) (graphsink.Result, error) {
	var event struct{ Cart, Product string }
	if err := json.Unmarshal(record.Value, &event); err != nil {
		return graphsink.Result{}, graphsink.Rejectf("not a cart event: %w", err)
	}
	if event.Product == "" {
		return graphsink.Ignore(), nil
	}
	return graphsink.Produce(delta.Edge{
		ID: event.Cart + "/" + event.Product, Version: record.Offset,
		Type: "CONTAINS", From: "cart:" + event.Cart, To: "product:" + event.Product,
	}), nil
}

func main() {
	if err := graphsink.ServeConsumer(context.Background(), graphsink.Consumer{OnRecord: onRecord}); err != nil {
		log.Fatal(err)
	}
}
