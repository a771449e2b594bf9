package main

import (
	"slices"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

// One statement makes all of a batch's changes. Labels and types are parameters, so it is planned
// once. Nothing is merged, since the lookups have shown what exists.
//
// A new edge names each end by its place in `ends`: the new nodes, and then $in.oldEnds. The counts
// show whether someone deleted an element after the lookups.
const writeChanges = `
CALL () {
  UNWIND $in.relabels AS row MATCH (n) WHERE id(n) = row[0]
  REMOVE n:$(row[1]) SET n:$(row[2])
}
CALL () {
  UNWIND $in.nodeUpdates AS row MATCH (n) WHERE id(n) = row[0]
  SET n = row[1] RETURN count(*) AS nodesUpdated
}
CALL () {
  UNWIND $in.edgeUpdates AS row MATCH ()-[r]->() WHERE id(r) = row[0]
  SET r = row[1] RETURN count(*) AS edgesUpdated
}
CALL () {
  CALL () { UNWIND $in.oldEnds AS ref MATCH (n) WHERE id(n) = ref RETURN collect(n) AS old }
  CALL () { UNWIND $in.newNodes AS row CREATE (n:$(row[0])) SET n = row[1] RETURN collect(n) AS new }
  WITH new + old AS ends WHERE size(old) = size($in.oldEnds)
  UNWIND $in.newEdges AS row
  WITH ends[row[0]] AS a, ends[row[1]] AS b, row
  CREATE (a)-[r:$(row[2])]->(b) SET r = row[3] RETURN count(*) AS edgesCreated
}
RETURN nodesUpdated + edgesUpdated + edgesCreated`

// changes are the parameters of writeChanges.
type changes struct {
	relabels, nodeUpdates, edgeUpdates, newNodes, newEdges []any
	oldEnds                                                []int64

	stale           []int
	elementsCreated int64
	// For a place in the batch's nodeIDs, the place in `ends`.
	endPlaces map[int]int
}

// addNodes decides on the node rows and the placeholders.
func (c *changes) addNodes(r *rows, stored []storedNode) {
	c.endPlaces = make(map[int]int, len(r.nodeIDs))
	for place, id := range r.nodeIDs {
		node, hasRow := &stored[place], place < len(r.nodes)
		switch {
		case !node.exists && hasRow:
			c.createElement(place, r.nodes[place].labels, r.nodes[place].properties)
		case !node.exists:
			c.createElement(place, nil, parameters{idProperty: id, versionProperty: graphsink.PlaceholderVersion})
		case !hasRow:
		case r.nodes[place].version <= node.version:
			c.stale = append(c.stale, r.nodes[place].number)
		default:
			c.updateNode(node.ref, r.nodes[place].properties)
			c.relabel(node, r.nodes[place].labels)
		}
	}
}

func (c *changes) createElement(place int, labels []string, properties parameters) {
	c.endPlaces[place] = len(c.newNodes)
	c.newNodes = append(c.newNodes, []any{append([]string{elementLabel}, labels...), properties})
	c.elementsCreated++
}

func (c *changes) updateNode(ref int64, properties parameters) {
	c.nodeUpdates = append(c.nodeUpdates, []any{ref, properties})
}

// relabel takes sorted labels.
func (c *changes) relabel(node *storedNode, labels []string) {
	removed := slices.DeleteFunc(slices.Clone(node.labels), func(label string) bool {
		_, kept := slices.BinarySearch(labels, label)
		return kept || label == elementLabel
	})
	if len(removed) > 0 || len(node.labels) != len(labels)+1 {
		c.relabels = append(c.relabels, []any{node.ref, removed, labels})
	}
}

// addProgress saves the ledger if it changed, and the checkpoints.
func (c *changes) addProgress(saved progress, next ledger, moved []graphsink.Checkpoint) {
	if !next.equal(saved.ledger) {
		c.updateNode(saved.ledgerRef, next.properties())
	}
	for _, checkpoint := range moved {
		if ref, exists := saved.checkpointRefs[checkpoint.Key]; exists {
			c.updateNode(ref, checkpointProperties(checkpoint))
		} else {
			c.newNodes = append(c.newNodes, []any{[]string{checkpointLabel}, checkpointProperties(checkpoint)})
		}
	}
}

// addEdges comes last, when the number of new nodes is known.
func (c *changes) addEdges(edges []edgeRow, nodes []storedNode, stored storedEdges) {
	for i := range edges {
		row := &edges[i]
		edge, exists := stored[row.identity(nodes)]
		switch {
		case !exists || !nodes[row.from].exists || !nodes[row.to].exists:
			c.newEdges = append(c.newEdges, []any{c.end(row.from, nodes), c.end(row.to, nodes), row.edgeType, row.properties})
		case row.version <= edge.version:
			c.stale = append(c.stale, row.number)
		default:
			c.edgeUpdates = append(c.edgeUpdates, []any{edge.ref, row.properties})
		}
	}
}

func (c *changes) end(place int, nodes []storedNode) int {
	end, listed := c.endPlaces[place]
	if !listed {
		end = len(c.newNodes) + len(c.oldEnds)
		c.endPlaces[place] = end
		c.oldEnds = append(c.oldEnds, nodes[place].ref)
	}
	return end
}

func (c *changes) write(run runner) error {
	expected := len(c.nodeUpdates) + len(c.edgeUpdates) + len(c.newEdges)
	if expected+len(c.newNodes) == 0 {
		return nil
	}
	written, err := run(writeChanges, in(parameters{
		"relabels": c.relabels, "nodeUpdates": c.nodeUpdates, "edgeUpdates": c.edgeUpdates,
		"newNodes": c.newNodes, "newEdges": c.newEdges, "oldEnds": c.oldEnds,
	}))
	if err == nil && written[0].integer(0) != int64(expected) {
		return errDeletedMeanwhile
	}
	return err
}
