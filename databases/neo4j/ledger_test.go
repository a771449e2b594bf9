package main

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// world is a set of nodes with a ledger, used as the store uses one.
type world struct {
	ledger ledger
	nodes  []string
	now    time.Duration
}

// apply takes a turn, and says whether it dropped the checkpoints.
func (w *world) apply(nodeIDs ...string) bool {
	has := func(id string) bool { return slices.Contains(w.nodes, id) }
	next, wiped := w.ledger.review(census{int64(len(w.nodes)), w.now.Milliseconds(), has})
	for _, id := range nodeIDs {
		if !has(id) {
			w.nodes = append(w.nodes, id)
		}
	}
	w.ledger = next.after(nodeIDs, int64(len(w.nodes)))
	return wiped
}

func (w *world) delete(nodeIDs ...string) {
	w.nodes = slices.DeleteFunc(w.nodes, func(id string) bool { return slices.Contains(nodeIDs, id) })
}

func filled(nodeIDs ...string) *world {
	w := &world{}
	w.apply(nodeIDs...)
	return w
}

func expect(t *testing.T, wiped, want bool, when string) {
	t.Helper()
	if wiped != want {
		t.Fatalf("%s: checkpoints dropped = %v, want %v", when, wiped, want)
	}
}

func TestATopicWithNoElementsIsReadOnce(t *testing.T) {
	w := &world{}
	expect(t, w.apply(), true, "with a new ledger")
	expect(t, w.apply(), false, "after a batch with no rows")
}

func TestAPartialDeletionIsLeftAlone(t *testing.T) {
	w := filled("a", "b", "c")
	w.apply("d")
	w.delete("a", "d")
	expect(t, w.apply(), false, "with two witnesses left")
}

func TestNewDeltasDoNotHideADeletion(t *testing.T) {
	w := filled("a", "b")
	w.delete("a")
	expect(t, w.apply("a", "new"), false, "half way")
	w.delete("b")
	expect(t, w.apply("b"), true, "once both witnesses have been missed")
}

func TestADeletionThatOutlastsTheRefillIsNoticed(t *testing.T) {
	w := filled("a")
	w.apply("b", "c")
	for _, id := range []string{"a", "b", "c"} {
		w.delete(id)
		w.now += watchTime - time.Second
		expect(t, w.apply("a", "b", "c"), true, "after deleting "+id)
		expect(t, w.apply("new"+id), false, "after the refill")
	}
	w.now += watchTime
	w.apply()
	w.delete("b")
	expect(t, w.apply(), false, "long after the deletion")
}

func TestALossDuringTheWatchIsNoticedHoweverLate(t *testing.T) {
	w := &world{nodes: []string{"left"}}
	w.apply("a", "left")
	w.delete("left")
	w.now += 100 * watchTime
	expect(t, w.apply(), true, "when a store starts again")
}

func TestTheWitnessesAreFew(t *testing.T) {
	var ids []string
	for i := range 1000 {
		ids = append(ids, fmt.Sprint(i))
	}
	if got := len(filled(ids...).ledger.witnesses); got != mostWitnesses {
		t.Fatalf("%d witnesses", got)
	}
}
