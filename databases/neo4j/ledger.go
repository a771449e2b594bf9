package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// The ledger is one node. Its lock makes writers take turns, so they never deadlock, and what one
// has read stays true until it commits. It also shows when the elements have been deleted and the
// checkpoints left behind:
//
//   - It names a few of the first nodes as witnesses. One that is missing is struck off before
//     anything is written, so a new delta cannot stand in for it. When none is left, the checkpoints
//     are dropped and the sidecars read everything again.
//   - If nodes remain at that moment, the deletion may still be running, and would take nodes that
//     the refill has passed as stale. So for a while any fall in their count drops the checkpoints too.
type ledger struct {
	// False for a new ledger, which vouches for no checkpoint.
	begun     bool
	witnesses []string
	// While it is not 0, there must be at least leastNodes elements. In the server's milliseconds.
	watchUntil, leastNodes int64
}

const (
	// Of the ledger and the checkpoints. A store refuses any other.
	ledgerFormat  = 1
	mostWitnesses = 16
	// The longest gap between two transactions of one deletion that is sure to be noticed.
	watchTime = 10 * time.Minute
)

var errNoLedger = errors.New("the ledger node is missing")

// census is the graph as a ledger is checked against it.
type census struct {
	nodes, now int64
	has        func(nodeID string) bool
}

// review gives the ledger as it should now be, and whether the checkpoints must be dropped.
func (l ledger) review(graph census) (next ledger, wiped bool) {
	next = l
	next.witnesses = slices.DeleteFunc(slices.Clone(l.witnesses), func(id string) bool { return !graph.has(id) })
	wiped = !l.begun || len(l.witnesses) > 0 && len(next.witnesses) == 0 || graph.nodes < l.leastNodes
	switch {
	case wiped && graph.nodes > 0:
		next = ledger{begun: true, watchUntil: graph.now + watchTime.Milliseconds(), leastNodes: graph.nodes}
	case wiped:
		next = ledger{begun: true}
	case graph.now >= l.watchUntil:
		next.watchUntil, next.leastNodes = 0, 0
	}
	return next, wiped
}

// after gives the ledger once a batch has named these nodes and left that many in the graph.
// Witnesses are never topped up: a deletion that is under way could miss a later one.
func (l ledger) after(nodeIDs []string, nodes int64) ledger {
	if len(l.witnesses) == 0 {
		count := min(len(nodeIDs), mostWitnesses)
		for i := range count {
			l.witnesses = append(l.witnesses, nodeIDs[i*len(nodeIDs)/count])
		}
	}
	if l.watchUntil != 0 {
		l.leastNodes = nodes
	}
	return l
}

func (l ledger) equal(other ledger) bool {
	return l.begun == other.begun && slices.Equal(l.witnesses, other.witnesses) &&
		l.watchUntil == other.watchUntil && l.leastNodes == other.leastNodes
}

func (l ledger) properties() parameters {
	return parameters{
		"format": ledgerFormat, "witnesses": append([]string{}, l.witnesses...),
		"watch_until": l.watchUntil, "least_nodes": l.leastNodes,
	}
}

// ledgerColumns is what ledgerFrom reads.
const ledgerColumns = "[l.format, l.witnesses, l.watch_until, l.least_nodes]"

func ledgerFrom(columns list) (ledger, error) {
	if format := columns[0]; format != nil && format != int64(ledgerFormat) {
		return ledger{}, fmt.Errorf("the checkpoints are in format %v, and this graphsink-neo4j knows only format %d; upgrade it", format, ledgerFormat)
	}
	return ledger{columns[1] != nil, columns.texts(1), columns.integer(2), columns.integer(3)}, nil
}

// createLedger makes the ledger unless it exists. Creating an element locks its id until the
// commit, and no delta has the empty id, so that keeps two stores from making one each.
func createLedger(tx transaction) error {
	if _, err := tx.run("CREATE (turn:Element {id: ''}) DELETE turn", nil); err != nil {
		return err
	}
	_, err := tx.run("MERGE (l:GraphsinkLedger) ON CREATE SET l.format = $format", parameters{"format": ledgerFormat})
	return err
}
