// Command store is the benchmark's stores on the Go SDK. It serves at GRAPHSINK_STORE.
package main

import (
	"context"
	"gosink/latency"
	"log"
	"os"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

// typedStore reads every property of every row as a typed value, and keeps nothing.
type typedStore struct{ values int }

func (s *typedStore) Apply(_ context.Context, batch *graphsink.Batch) error {
	for _, row := range batch.Rows() {
		var properties graphsink.Properties
		switch row := row.(type) {
		case graphsink.Node:
			properties = row.Properties
		case graphsink.Edge:
			properties = row.Properties
		}
		for _, value := range properties.All() {
			if value != nil {
				s.values++
			}
		}
	}
	return nil
}

type latencyStore struct {
	graphsink.Graph
	log latency.Log
}

func (s *latencyStore) Apply(ctx context.Context, batch *graphsink.Batch) error {
	if err := s.Graph.Apply(ctx, batch); err != nil {
		return err
	}
	for _, group := range batch.NodeGroups {
		for i, id := range group.IDs {
			s.log.Record(id, group.Versions[i])
		}
	}
	return nil
}

func main() {
	stores := map[string]graphsink.Store{"typed": &typedStore{}, "latency": &latencyStore{}}
	if len(os.Args) != 2 || stores[os.Args[1]] == nil {
		log.Fatal("usage: go-bench-store typed|latency")
	}
	if err := graphsink.Serve(context.Background(), stores[os.Args[1]]); err != nil {
		log.Fatal(err)
	}
}
