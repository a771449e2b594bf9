package main

import (
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

// progress is all that the store keeps beside the graph, with the count to check it against.
type progress struct {
	ledger      ledger
	checkpoints []graphsink.Checkpoint
	nodes, now  int64
	// Internal ids, which hold only within the transaction that read them.
	ledgerRef      int64
	checkpointRefs map[graphsink.CheckpointKey]int64
}

// The count comes from the server's count store, and takes no scan.
const progressColumns = `
CALL () { MATCH (n:Element) RETURN count(n) AS nodes }
CALL () {
  MATCH (c:GraphsinkCheckpoint)
  RETURN collect([c.sink_name, c.sink_version, c.source_id, c.partition, c.position, c.source_name, c.mark, id(c)]) AS checkpoints
}
RETURN ` + ledgerColumns + `, id(l), checkpoints, nodes, timestamp()`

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
	found, err := run(peekProgress, nil)
	if err != nil {
		return progress{}, nil, err
	}
	p, err := progressFrom(found[0])
	return p, found[0].texts(5), err
}

func progressFrom(row list) (progress, error) {
	p := progress{ledgerRef: row.integer(1), nodes: row.integer(3), now: row.integer(4)}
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
