package main

import (
	"fmt"
	"slices"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

// progress is all that the store keeps beside the graph, with the counts to check it against.
type progress struct {
	ledger            ledger
	checkpoints       []graphsink.Checkpoint
	nodes, edges, now int64
	// Internal ids, which hold only within the transaction that read them.
	ledgerRef      int64
	checkpointRefs map[graphsink.CheckpointKey]int64
}

// The counts come from the server's count store, and take no scan.
const progressColumns = `
CALL () { MATCH (n:Element) RETURN count(n) AS nodes }
CALL () { MATCH ()-[r]->() RETURN count(r) AS edges }
CALL () {
  MATCH (c:GraphsinkCheckpoint)
  RETURN collect([c.sink_name, c.sink_version, c.source_id, c.partition, c.position, c.source_name, c.mark, id(c)]) AS checkpoints
}
RETURN ` + ledgerColumns + `, id(l), checkpoints, nodes, edges, timestamp()`

const (
	// Setting a property to itself takes the lock and leaves nothing to commit.
	lockProgress = "MATCH (l:GraphsinkLedger) SET l.format = l.format WITH l ORDER BY id(l) LIMIT 1" + progressColumns
	peekProgress = "OPTIONAL MATCH (l:GraphsinkLedger) WITH l ORDER BY id(l) LIMIT 1" + progressColumns + `,
  COLLECT { UNWIND l.witnesses AS witness MATCH (n:Element {id: witness}) USING INDEX n:Element(id) RETURN witness }`
)

// lock waits for this writer's turn, which lasts until its transaction ends.
func lock(run runner) (progress, error) {
	found, err := run(lockProgress, nil)
	if err != nil {
		return progress{}, err
	}
	if len(found) == 0 {
		return progress{}, errNoLedger
	}
	return progressFrom(found[0])
}

// peek takes no lock, so it may see half of a commit. It also gives the witnesses that exist.
func peek(run runner) (progress, []string, error) {
	const tries = 3
	for try := 1; ; try++ {
		found, err := run(peekProgress, nil)
		torn := isConflict(err) || err == nil && slices.ContainsFunc(found[0].lists(2), lacksAColumn)
		if torn && try < tries {
			continue
		}
		if err != nil {
			return progress{}, nil, err
		}
		p, err := progressFrom(found[0])
		return p, found[0].texts(6), err
	}
}

func lacksAColumn(checkpoint list) bool { return slices.Contains(checkpoint, nil) }

func progressFrom(row list) (progress, error) {
	p := progress{ledgerRef: row.integer(1), nodes: row.integer(3), edges: row.integer(4), now: row.integer(5)}
	p.checkpointRefs = map[graphsink.CheckpointKey]int64{}
	for _, c := range row.lists(2) {
		key := graphsink.CheckpointKey{
			SinkName: c.text(0), SinkVersion: int32(c.integer(1)), SourceID: c.text(2), Partition: int32(c.integer(3)),
		}
		p.checkpoints = append(p.checkpoints, graphsink.Checkpoint{Key: key, Position: c.integer(4), SourceName: c.text(5), Mark: c.integer(6)})
		p.checkpointRefs[key] = c.integer(7)
	}
	var err error
	p.ledger, err = ledgerFrom(item[[]any](row, 0))
	return p, err
}

func checkpointProperties(c graphsink.Checkpoint) parameters {
	return parameters{
		"sink_name": c.Key.SinkName, "sink_version": c.Key.SinkVersion, "source_id": c.Key.SourceID,
		"partition": c.Key.Partition, "position": c.Position, "source_name": c.SourceName, "mark": c.Mark,
	}
}

func (p *progress) dropCheckpoints(run runner) error {
	p.checkpoints, p.checkpointRefs = nil, nil
	_, err := run("MATCH (c:GraphsinkCheckpoint) DETACH DELETE c", nil)
	return err
}

// plannedForSize names a statement's last column after the graph's size, so that the server keeps
// a plan for each. In a tiny graph it looks an internal id up with a scan, and it would keep that
// plan for 10 seconds or more while the graph grew.
func (p *progress) plannedForSize(run runner) runner {
	name := p.sizeName()
	return func(cypher string, with parameters) ([]list, error) { return run(cypher+name, with) }
}

func (p *progress) sizeName() string {
	const tiny = 100
	return fmt.Sprintf(" AS tiny_%t_%t", p.nodes < tiny, p.edges < tiny)
}
