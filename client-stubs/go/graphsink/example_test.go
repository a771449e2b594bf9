package graphsink_test

import (
	"context"
	"fmt"
	"log"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	"graphsink.example/graphsink.git/client-stubs/go/storetest"
)

func ExampleStart() {
	graph := graphsink.NewGraph()
	server, err := graphsink.Start(graph, graphsink.WithAddress(":0"))
	if err != nil {
		log.Panic(err)
	}
	defer server.Stop(context.Background()) //nolint:errcheck // Nothing is left to do about it.

	// In place of a sidecar with --store server.Address():
	cart := delta.Node{ID: "cart:c1", Version: 1, Labels: []string{"Cart"}, Properties: delta.Properties{"lines": 2}}
	if _, err := storetest.NewFeed(graph).Apply(context.Background(), cart); err != nil {
		log.Panic(err)
	}

	for cart := range graph.Nodes("Cart") {
		lines, _ := graphsink.Property[int64](cart.Properties, "lines")
		fmt.Println(cart.ID, lines)
	}
	// Output: cart:c1 2
}
