package main

import (
	"fmt"
	"slices"
)

// What a batch's elements are now. A ref is an internal id. Neo4j gives a deleted element's ref to
// another only after every transaction that was open at the deletion has ended, so refs are safe
// within one transaction and are never kept beyond it.

type storedNode struct {
	exists               bool
	ref, version, degree int64
	labels               []string
}

type storedEdge struct{ ref, version int64 }

// ends are the refs of an edge's nodes.
type ends struct{ from, to int64 }

type edgeIdentity struct {
	ends
	edgeType, id string
}

type storedEdges map[edgeIdentity]storedEdge

// Neo4j keeps up to about this many edges of a node in one chain, and more than that by type.
const shortWalk = 64

const (
	// Only a node row needs the version and the labels.
	findNodes = `
UNWIND range(0, size($in.ids) - 1) AS i
MATCH (n:Element {id: $in.ids[i]}) USING INDEX n:Element(id)
RETURN collect(CASE WHEN i < $in.rows THEN [i, id(n), COUNT { (n)--() }, n._version, labels(n)] ELSE [i, id(n), COUNT { (n)--() }] END)`

	edgeColumns = "[id(startNode(r)), id(endNode(r)), type(r), r.id, id(r), r._version]"

	// The subtraction keeps the planner from starting at the far node.
	walkFromQuietEnds = `
UNWIND $in.walks AS walk
MATCH (near) WHERE id(near) = walk[0]
MATCH (near)-[r]-(far) WHERE id(far) - walk[1] = 0
RETURN collect(` + edgeColumns + `)`

	// With both ends known, the server walks from the one that has fewer edges of the type.
	walkBetweenHubs = `
UNWIND $in.walks AS walk
MATCH (a) WHERE id(a) = walk[0]
MATCH (b) WHERE id(b) = walk[1]
WITH a, b, walk[2] AS wanted, COUNT { (a)-[:%[1]s]->() } AS leaving, COUNT { (b)<-[:%[1]s]-() } AS entering SKIP 0
OPTIONAL MATCH (a)-[r:%[1]s]->(b) WHERE wanted[toStringOrNull(r.id)]
RETURN collect(CASE WHEN r IS NOT NULL THEN ` + edgeColumns + ` END), max(CASE WHEN leaving < entering THEN leaving ELSE entering END)`

	seekByID = `
UNWIND $in.ids AS id
CALL (id) { MATCH ()-[r:%[1]s {id: id}]->() USING INDEX r:%[1]s(id) RETURN r LIMIT %[2]d }
RETURN collect(` + edgeColumns + `)`
)

// lookUpNodes gives a storedNode for each id. The first `rows` have their version and labels.
func lookUpNodes(run runner, ids []string, rows int) ([]storedNode, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := run(findNodes, in(parameters{"ids": ids, "rows": rows}))
	if err != nil {
		return nil, err
	}
	nodes := make([]storedNode, len(ids))
	for _, columns := range found[0].lists(0) {
		node := &nodes[columns.integer(0)]
		*node = storedNode{exists: true, ref: columns.integer(1), degree: columns.integer(2)}
		if len(columns) > 3 {
			node.version, node.labels = storedVersion(columns[3]), columns.texts(4)
		}
	}
	return nodes, nil
}

// identity is meaningful only if both of the edge's nodes exist.
func (e *edgeRow) identity(nodes []storedNode) edgeIdentity {
	return edgeIdentity{ends{nodes[e.from].ref, nodes[e.to].ref}, e.edgeType, e.id}
}

// lookUpEdges finds the edges that exist, and perhaps others, at a cost that does not grow with
// the degree of their nodes.
func lookUpEdges(run runner, edges []edgeRow, nodes []storedNode, indexes *edgeIndexes) (storedEdges, error) {
	var walks []any
	walked := map[ends]bool{}
	betweenHubs := map[string][]edgeIdentity{}
	for i := range edges {
		edge := edges[i].identity(nodes)
		near, far := &nodes[edges[i].from], &nodes[edges[i].to]
		if far.degree < near.degree {
			near, far = far, near
		}
		switch {
		case near.degree == 0: // An absent node's is 0 too.
		case near.degree > shortWalk:
			betweenHubs[edge.edgeType] = append(betweenHubs[edge.edgeType], edge)
		case !walked[edge.ends]:
			walked[edge.ends] = true
			walks = append(walks, []int64{near.ref, far.ref})
		}
	}
	stored := storedEdges{}
	if len(walks) > 0 {
		found, err := run(walkFromQuietEnds, in(parameters{"walks": walks}))
		if err != nil {
			return nil, err
		}
		stored.add(found[0].lists(0))
	}
	for edgeType, wanted := range betweenHubs {
		if err := stored.addBetweenHubs(run, edgeType, wanted, indexes); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

func (s storedEdges) addBetweenHubs(run runner, edgeType string, wanted []edgeIdentity, indexes *edgeIndexes) (err error) {
	name, ok := quoted(edgeType)
	if !ok {
		return fmt.Errorf("the type %s is not an identifier", excerpt(edgeType))
	}
	if indexes.online[edgeType] {
		if wanted, err = s.seek(run, name, wanted); err != nil || len(wanted) == 0 {
			return err
		}
	}
	var walks []any
	idsBetween := map[ends]map[string]any{}
	for _, edge := range wanted {
		if idsBetween[edge.ends] == nil {
			idsBetween[edge.ends] = map[string]any{}
			walks = append(walks, []any{edge.from, edge.to, idsBetween[edge.ends]})
		}
		idsBetween[edge.ends][edge.id] = true
	}
	found, err := run(fmt.Sprintf(walkBetweenHubs, name), in(parameters{"walks": walks}))
	if err != nil {
		return err
	}
	s.add(found[0].lists(0))
	indexes.noteWalk(edgeType, found[0].integer(1))
	return nil
}

// seek uses the type's index, and returns the edges whose id is too common for that to settle.
func (s storedEdges) seek(run runner, quotedType string, wanted []edgeIdentity) ([]edgeIdentity, error) {
	ids := make([]string, len(wanted))
	for i, edge := range wanted {
		ids[i] = edge.id
	}
	slices.Sort(ids)
	found, err := run(fmt.Sprintf(seekByID, quotedType, shortWalk), in(parameters{"ids": slices.Compact(ids)}))
	if err != nil {
		return nil, err
	}
	edges := found[0].lists(0)
	s.add(edges)
	matches := map[string]int{}
	for _, columns := range edges {
		matches[columns.text(3)]++
	}
	return slices.DeleteFunc(wanted, func(edge edgeIdentity) bool { return matches[edge.id] < shortWalk }), nil
}

func (s storedEdges) add(edges []list) {
	for _, columns := range edges {
		identity := edgeIdentity{ends{columns.integer(0), columns.integer(1)}, columns.text(2), columns.text(3)}
		s[identity] = storedEdge{columns.integer(4), storedVersion(columns[5])}
	}
}
