package main

import (
	"context"
	"errors"
	"testing"
	"time"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

func TestABatchBehindASlowOneIsAConflict(t *testing.T) {
	s := newStore(&database{})
	if err := s.awaitWriter(t.Context()); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := s.Apply(ctx, &graphsink.Batch{}); !errors.Is(err, graphsink.ErrConflict) {
		t.Errorf("got %v", err)
	}
}
