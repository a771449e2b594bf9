package main

import (
	"context"
	"fmt"
	"log/slog"
	"time"
)

const (
	// A walk of this many edges costs much more than keeping an index would.
	longWalk = 1000
	// How often to look for an index that is being filled, and for one that was dropped.
	awaitIndexEvery, checkIndexEvery = 100 * time.Millisecond, 5 * time.Second
	retryIndexAfter                  = 10 * time.Minute
	indexTimeout                     = 10 * time.Second

	listEdgeIndexes = `
SHOW RANGE INDEXES YIELD entityType, labelsOrTypes, properties, state
WHERE entityType = 'RELATIONSHIP' AND properties = ['id']
RETURN labelsOrTypes[0], state`
)

// edgeIndexes gives an edge type an index on `id` once it has many edges between hubs. An index
// slows every write of its type, so the others go without. It is not safe for concurrent use.
type edgeIndexes struct {
	online    map[string]bool
	wanted    map[string]bool
	askedAt   map[string]time.Time
	nextCheck time.Time
}

func newEdgeIndexes() *edgeIndexes {
	return &edgeIndexes{wanted: map[string]bool{}, askedAt: map[string]time.Time{}}
}

func (x *edgeIndexes) noteWalk(edgeType string, length int64) {
	if length >= longWalk && !x.online[edgeType] && time.Since(x.askedAt[edgeType]) > retryIndexAfter {
		x.wanted[edgeType] = true
	}
}

// maintain runs between batches, since a transaction cannot change both schema and data. Lookups
// are right without an index, so a failure here fails no batch.
func (x *edgeIndexes) maintain(ctx context.Context, db *database) {
	if len(x.wanted) == 0 && time.Now().Before(x.nextCheck) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	for edgeType := range x.wanted {
		x.create(db.alone(ctx), edgeType)
	}
	clear(x.wanted)
	x.online, x.nextCheck = map[string]bool{}, time.Now().Add(checkIndexEvery)
	found, _ := db.alone(ctx)(listEdgeIndexes, nil)
	for _, index := range found {
		switch edgeType := index.text(0); index.text(1) {
		case "ONLINE":
			x.online[edgeType] = true
			delete(x.askedAt, edgeType)
		case "POPULATING":
			x.nextCheck = time.Now().Add(awaitIndexEvery)
		}
	}
}

func (x *edgeIndexes) create(run runner, edgeType string) {
	name, _ := quoted(edgeType) // A walk has already used it.
	statement := fmt.Sprintf("CREATE INDEX IF NOT EXISTS FOR ()-[r:%s]-() ON (r.id)", name)
	_, err := run(statement, nil)
	answer := serverError(err)
	if err != nil && (answer.Code == "" || answer.IsRetriable()) {
		return // The next long walk asks again.
	}
	x.askedAt[edgeType] = time.Now()
	if err != nil {
		slog.Warn("edges between hubs are slow without this index", "statement", statement, "error", answer.Msg)
	}
}
