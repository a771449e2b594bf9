package main

import (
	"context"
	"errors"
	"sync"
	"time"
)

// After three refused logins Neo4j locks the user out for 5 seconds, other clients included. A
// constraint that failed took a scan of the graph. So neither is tried again at once.
const (
	firstPause   = 6 * time.Second
	longestPause = time.Minute
)

var errOpening = errors.New("still connecting, or creating the constraint element_id")

// gate keeps calls away from a database that is not set up. The set-up runs in the background,
// because it can take longer than a call may.
type gate struct {
	db *database

	mu      sync.Mutex    // Guards the rest.
	problem error         // Nil while the gate is open.
	attempt chan struct{} // Closed when the running set-up ends. Nil if there is none.
	pause   time.Duration
	retryAt time.Time
}

func newGate(db *database) *gate { return &gate{db: db, problem: errOpening} }

// pass returns nil once the database is set up, or why it is not by the time that ctx ends.
func (g *gate) pass(ctx context.Context) error {
	if attempt := g.tryToOpen(); attempt != nil {
		select {
		case <-attempt:
		case <-ctx.Done():
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.problem
}

// shut has the set-up run again: the server that comes back may be another one.
func (g *gate) shut(problem error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.problem != nil {
		return
	}
	g.problem = problem
	if isRefusedLogin(problem) {
		g.retryAt = time.Now().Add(firstPause)
	}
}

func (g *gate) tryToOpen() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.problem != nil && g.attempt == nil && (time.Now().After(g.retryAt) || g.db.credentialsChanged()) {
		g.attempt = make(chan struct{})
		go func() { g.finish(setUp(context.Background(), g.db)) }()
	}
	return g.attempt
}

func (g *gate) finish(problem error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if isRefusedLogin(problem) || errors.Is(problem, errNoConstraint) {
		g.pause = min(max(2*g.pause, firstPause), longestPause)
	} else {
		g.pause = 0
	}
	g.problem, g.retryAt = problem, time.Now().Add(g.pause)
	close(g.attempt)
	g.attempt = nil
}
