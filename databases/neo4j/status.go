package main

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

const (
	// The sidecar waits 5 seconds, and should hear why there is no answer.
	statusTimeout = 4 * time.Second
	turnTimeout   = 2 * time.Second

	// Both come from the server's count store, and take no scan.
	countElements = `
CALL () { MATCH (n:Element) RETURN count(n) AS nodes }
CALL () { MATCH (:Element)-[r]->() RETURN count(r) AS edges }
RETURN nodes, edges`
	tryToWrite = "CREATE (c:GraphsinkCheckpoint) DELETE c"
)

// Status implements [graphsink.StatusReporter].
func (s *store) Status(ctx context.Context) (graphsink.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	if err := s.gate.pass(ctx); err != nil {
		return graphsink.Status{}, s.outage(ctx, err)
	}
	err := checkConstraint(s.db.alone(ctx))
	// The set-up can put these right at once: it makes the constraint, and reads rotated files.
	if errors.Is(err, errNoConstraint) || isRefusedLogin(err) {
		s.gate.shut(err)
		err = s.gate.pass(ctx)
	}
	if err == nil && s.writeRefused.Load() {
		_, err = s.db.alone(ctx)(tryToWrite, nil)
		s.writeRefused.Store(err != nil)
	}
	if err != nil {
		return graphsink.Status{}, s.outage(ctx, err)
	}
	counts, err := s.db.alone(ctx)(countElements, nil)
	if err != nil {
		return graphsink.Status{}, s.outage(ctx, err)
	}
	return graphsink.Status{Serving: true, Counts: &graphsink.Counts{Nodes: counts[0].integer(0), Edges: counts[0].integer(1)}}, nil
}

// Checkpoints implements [graphsink.Checkpointer]. It takes no lock unless the ledger looks wrong.
func (s *store) Checkpoints(ctx context.Context) ([]graphsink.Checkpoint, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	seen, witnesses, err := peek(s.db.alone(ctx))
	if err != nil {
		return nil, s.outage(ctx, err)
	}
	s.lastProblem.Store("")
	// A commit shows piece by piece, so its checkpoints could be seen before its rows.
	if before := s.writingAfter.Load(); before != nil {
		return *before, nil
	}
	next, _ := seen.ledger.review(census{seen.nodes, seen.now, func(id string) bool { return slices.Contains(witnesses, id) }})
	if len(seen.checkpoints) == 0 || next.equal(seen.ledger) {
		return seen.checkpoints, nil
	}
	settled, err := s.settle(ctx)
	if isTimeout(err) || isConflict(err) {
		// Whoever has the turn makes the same check, and so does the next Status.
		return seen.checkpoints, nil
	}
	if err != nil {
		return nil, s.outage(ctx, err)
	}
	return settled, nil
}

// settle reviews the ledger under its lock, and gives the checkpoints that stand.
func (s *store) settle(ctx context.Context) (checkpoints []graphsink.Checkpoint, err error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	err = s.inTurn(ctx, func(run runner, saved progress) error {
		found, err := survey(run, saved, &rows{})
		if err != nil {
			return err
		}
		checkpoints = found.saved.checkpoints
		return found.saveLedger(run)
	})
	return checkpoints, err
}

// outage shuts the gate, and logs the reason if it is news.
func (s *store) outage(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err() // The caller left, which says nothing of the database.
	}
	s.gate.shut(err)
	err = s.db.explain(err)
	if s.lastProblem.Swap(err.Error()) != err.Error() {
		slog.Error(err.Error())
	}
	return err
}
