// Command store is the benchmark's stores on the Go SDK, served at GRAPHSINK_STORE, and its consumer,
// served at GRAPHSINK_CONSUMER.
package main

import (
	"context"
	"errors"
	"gosink/latency"
	"log"
	"os"
	"strings"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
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

func note(_ context.Context, record graphsink.Record) (graphsink.Result, error) {
	return graphsink.Produce(delta.Node{
		ID: record.Subject, Version: record.Offset, Labels: []string{"Note"},
		Properties: delta.Properties{"bytes": len(record.Value)},
	}), nil
}

func serve(name string) error {
	if name == "consumer" {
		return graphsink.ServeConsumer(context.Background(), graphsink.Consumer{OnRecord: note})
	}
	stores := map[string]graphsink.Store{
		"typed":   &typedStore{},
		"latency": &latencyStore{},
		"rows":    &weighingStore{weigh: weighRows},
		"columns": &weighingStore{weigh: weighColumns},
	}
	if stores[name] == nil {
		return errors.New("usage: go-bench-store typed|latency|rows|columns|consumer")
	}
	return graphsink.Serve(context.Background(), stores[name])
}

func main() {
	if err := serve(strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}
