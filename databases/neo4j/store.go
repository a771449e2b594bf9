package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

type store struct {
	db      *database
	gate    *gate
	writer  chan struct{} // Has an item while an Apply uses the database and indexes.
	indexes *edgeIndexes
	// While a batch is being written, the checkpoints from before it.
	writingAfter atomic.Pointer[[]graphsink.Checkpoint]
	lastProblem  atomic.Value  // The text that was last logged.
	writeRefused atomic.Bool   // Whether Status must find out if the database takes writes.
	queries      chan struct{} // Has an item for each query that is running.
}

func newStore(db *database) *store {
	return &store{
		db: db, gate: newGate(db), indexes: newEdgeIndexes(),
		writer: make(chan struct{}, 1), queries: make(chan struct{}, mostQueries),
	}
}

// Apply implements [graphsink.Store].
func (s *store) Apply(ctx context.Context, batch *graphsink.Batch) error {
	rows, err := rowsOf(batch)
	if err != nil {
		return err
	}
	if err := s.awaitWriter(ctx); err != nil {
		return err
	}
	defer func() { <-s.writer }()
	if err := s.gate.pass(ctx); err != nil {
		return s.db.explain(err)
	}
	s.indexes.maintain(ctx, s.db)
	defer s.writingAfter.Store(nil)
	var behind error
	err = s.inTurn(ctx, func(run runner, saved progress) error {
		found, err := survey(run, saved, rows)
		if err != nil {
			return err
		}
		if behind = batch.Check(found.saved.checkpoints); behind != nil {
			return found.saveLedger(run)
		}
		s.writingAfter.Store(&found.saved.checkpoints)
		return s.write(run, found, batch, rows)
	})
	if err != nil {
		s.writeRefused.Store(isRefusedWrite(err))
		return classify(err, rows)
	}
	return behind
}

// awaitWriter gives up early. A batch that ran out of time behind another would be suspected,
// while a conflict only makes the sidecar send one at a time.
func (s *store) awaitWriter(ctx context.Context) error {
	select {
	case s.writer <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(deadlineOf(ctx)) / 4):
		return fmt.Errorf("%w: the batch before is still being written", graphsink.ErrConflict)
	}
}

func (s *store) write(run runner, found findings, batch *graphsink.Batch, rows *rows) error {
	run = found.saved.plannedForSize(run)
	edges, err := lookUpEdges(run, rows.edges, found.nodes, s.indexes)
	if err != nil {
		return err
	}
	var c changes
	c.addNodes(rows, found.nodes)
	next := found.ledger.after(rows.nodeIDs, found.saved.nodes+c.elementsCreated)
	c.addProgress(found.saved, next, batch.Checkpoints(found.saved.checkpoints))
	c.addEdges(rows.edges, found.nodes, edges)
	batch.ReportStale(c.stale)
	return c.write(run)
}

// underLock runs work in a transaction that holds the ledger's lock.
func (s *store) underLock(ctx context.Context, work func(transaction, progress) error) error {
	return s.db.transact(ctx, func(tx transaction) error {
		saved, err := lock(tx.run)
		if err != nil {
			return err
		}
		return work(tx, saved)
	})
}

// inTurn is underLock for a writer, which makes the ledger if there is none.
func (s *store) inTurn(ctx context.Context, work func(runner, progress) error) error {
	locked := func(tx transaction, saved progress) error { return work(tx.run, saved) }
	if err := s.underLock(ctx, locked); !errors.Is(err, errNoLedger) {
		return err
	}
	// The database is new or was emptied, perhaps of its constraint too.
	s.gate.shut(errOpening)
	if err := s.gate.pass(ctx); err != nil {
		return err
	}
	if err := s.db.transact(ctx, createLedger); err != nil {
		return err
	}
	return s.underLock(ctx, locked)
}

// findings are what a writer knows at the start of its turn.
type findings struct {
	saved  progress     // With no checkpoints, if they were dropped.
	ledger ledger       // As reviewed.
	nodes  []storedNode // For each of the batch's nodeIDs.
}

// survey looks up the batch's nodes and the witnesses, and drops the checkpoints if the graph has
// gone. A node that is both is looked up once, so a batch never re-creates a witness unnoticed.
func survey(run runner, saved progress, rows *rows) (findings, error) {
	ids := slices.Clip(rows.nodeIDs)
	places := map[string]int{}
	for _, id := range saved.ledger.witnesses {
		place, named := rows.places[id]
		if !named {
			place, ids = len(ids), append(ids, id)
		}
		places[id] = place
	}
	nodes, err := lookUpNodes(run, ids, len(rows.nodes))
	if err != nil {
		return findings{}, err
	}
	next, wiped := saved.ledger.review(census{saved.nodes, saved.now, func(id string) bool { return nodes[places[id]].exists }})
	if wiped && len(saved.checkpoints) > 0 {
		slog.Warn("the graph was deleted from Neo4j; dropping its checkpoints, so that it is filled again")
		err = saved.dropCheckpoints(run)
	}
	return findings{saved, next, nodes}, err
}

func (f findings) saveLedger(run runner) error {
	var c changes
	c.addProgress(f.saved, f.ledger, nil)
	return c.write(f.saved.plannedForSize(run))
}
