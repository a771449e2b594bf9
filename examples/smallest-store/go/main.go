// The smallest store: it prints each row.
package main

import (
	"context"
	"fmt"
	"log"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

func apply(_ context.Context, batch *graphsink.Batch) error {
	for _, row := range batch.Rows() {
		fmt.Printf("%T %+v\n", row, row)
	}
	return nil
}

func main() {
	if err := graphsink.Serve(context.Background(), graphsink.StoreFunc(apply)); err != nil {
		log.Fatal(err)
	}
}
