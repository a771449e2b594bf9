// Command memory-store serves the SDK's in-memory graph at GRAPHSINK_STORE.
package main

import (
	"context"
	"log"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

func main() {
	// With two calls, one batch is received and decoded while the other is applied.
	err := graphsink.Serve(context.Background(), graphsink.NewGraph(), graphsink.WithMaxConcurrentCalls(2))
	if err != nil {
		log.Fatal(err)
	}
}
