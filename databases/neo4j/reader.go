package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

// In these statements n is a node, and r is an edge from a to b. Whatever has no text as its id, or
// is not among Elements, was left by another writer and is no part of the graph.
const (
	nodeShows = "n.id IS :: STRING NOT NULL AND ($deleted OR NOT coalesce(n._deleted = true, false))"
	edgeShows = `a:Element AND b:Element AND all(x IN [r.id, a.id, b.id] WHERE x IS :: STRING NOT NULL)
  AND ($deleted OR NOT true IN [x IN [r._deleted, a._deleted, b._deleted] WHERE x IS NOT NULL])`
	nodeState = "[properties(n), labels(n)]"
	edgeState = "[properties(r), type(r), a.id, b.id]"

	// These find internal ids: see [read].
	getNodes = "UNWIND $ids AS id MATCH (n:Element {id: id}) USING INDEX n:Element(id) RETURN id(n)"
	getEdges = `
UNWIND $pairs AS pair
MATCH (a:Element {id: pair[0]}) USING INDEX a:Element(id)
MATCH (b:Element {id: pair[1]}) USING INDEX b:Element(id)
WITH a, b, pair[2] AS wanted SKIP 0
MATCH (a)-[r%s]->(b) WHERE wanted[toStringOrNull(r.id)] RETURN id(r)`
	searchEdges = "MATCH ()-[r]->() WHERE $wanted[toStringOrNull(r.id)] RETURN id(r)"
	scanNodes   = "MATCH (n%s) RETURN id(n)"
	scanEdges   = "MATCH ()-[r%s]->() RETURN id(r)"
	stepFrom    = "UNWIND $ids AS id MATCH (near:Element {id: id})%s(n) USING INDEX near:Element(id) RETURN id(r), id(n)"

	// These read a page of what was found. SKIP keeps the planner from starting anywhere else.
	eachRef   = "UNWIND range(0, size($in.refs) - 1) AS i WITH i, $in.refs[i] AS ref "
	eachEdge  = eachRef + "MATCH ()-[r]->() WHERE id(r) = ref[0] WITH *, startNode(r) AS a, endNode(r) AS b SKIP 0 WHERE " + edgeShows
	readNodes = eachRef + "MATCH (n) WHERE id(n) = ref[0] WITH * SKIP 0 WHERE n:Element AND n%s AND " + nodeShows + " RETURN " + nodeState + ", i"
	readEdges = eachEdge + " RETURN " + edgeState + ", i"
	readHops  = eachEdge + " WITH *, CASE id(a) WHEN ref[1] THEN a ELSE b END AS n RETURN " + edgeState + ", " + nodeState + ", i"

	anyElement = ":" + elementLabel
)

func nodesWith(filter string, deleted bool) reading[graphsink.NodeState] {
	return reading[graphsink.NodeState]{fmt.Sprintf(readNodes, filter), deleted, firstNode}
}

func edges(deleted bool) reading[graphsink.EdgeState] {
	return reading[graphsink.EdgeState]{readEdges, deleted, firstEdge}
}

var arrows = map[graphsink.Direction]string{graphsink.Both: "-[r%s]-", graphsink.Out: "-[r%s]->", graphsink.In: "<-[r%s]-"}

// Get implements [graphsink.Reader].
func (s *store) Get(ctx context.Context, query graphsink.GetQuery) (graphsink.Elements, error) {
	var found graphsink.Elements
	ids := slices.DeleteFunc(slices.Clone(query.NodeIDs), func(id string) bool { return checkID("id", id) != nil })
	if len(ids) > 0 {
		for node, err := range read(ctx, s, getNodes, parameters{"ids": ids}, nodesWith(anyElement, query.IncludeDeleted)) {
			if err != nil {
				return found, err
			}
			found.Nodes = append(found.Nodes, node)
		}
	}
	for cypher, with := range edgeLookups(query.Edges) {
		for edge, err := range read(ctx, s, cypher, with, edges(query.IncludeDeleted)) {
			if err != nil {
				return found, err
			}
			found.Edges = append(found.Edges, edge)
		}
	}
	return found, nil
}

// edgeLookups gives statements that walk each pair of nodes once for each type, and that search the
// graph once for the keys that are only an id.
func edgeLookups(keys []graphsink.EdgeKey) map[string]parameters {
	idsAt := map[graphsink.EdgeKey]parameters{}
	for _, key := range keys {
		place := graphsink.EdgeKey{Type: key.Type, From: key.From, To: key.To}
		if idsAt[place] == nil {
			idsAt[place] = parameters{}
		}
		idsAt[place][key.ID] = true
	}
	lookups, pairs := map[string]parameters{}, map[string][]any{}
	for place, ids := range idsAt {
		if place == (graphsink.EdgeKey{}) {
			lookups[searchEdges] = parameters{"wanted": ids}
		} else if filter, ok := anyOf([]string{place.Type}, quoted); ok && checkID("from", place.From) == nil && checkID("to", place.To) == nil {
			pairs[filter] = append(pairs[filter], []any{place.From, place.To, ids})
		}
	}
	for filter := range pairs {
		lookups[fmt.Sprintf(getEdges, filter)] = parameters{"pairs": pairs[filter]}
	}
	return lookups
}

// Neighbors implements [graphsink.Reader].
func (s *store) Neighbors(ctx context.Context, query graphsink.NeighborsQuery) (graphsink.Neighborhood, error) {
	// An edge that shows proves that its ends do. Each further read would wait for another batch.
	found, err := s.walk(ctx, query)
	if err != nil || len(found.Edges) > 0 {
		return found, err
	}
	start, err := s.Get(ctx, graphsink.GetQuery{NodeIDs: []string{query.NodeID}, IncludeDeleted: query.IncludeDeleted})
	if err == nil && len(start.Nodes) == 0 {
		err = fmt.Errorf("node %s is %w", excerpt(query.NodeID), graphsink.ErrNotFound)
	}
	return found, err
}

func (s *store) walk(ctx context.Context, query graphsink.NeighborsQuery) (graphsink.Neighborhood, error) {
	filter, ok := anyOf(query.Types, quoted)
	if !ok || checkID("id", query.NodeID) != nil {
		return graphsink.Neighborhood{}, nil
	}
	cypher := fmt.Sprintf(stepFrom, fmt.Sprintf(arrows[query.Direction], filter))
	return graphsink.Walk(query, func(nodeIDs []string) iter.Seq2[graphsink.Hop, error] {
		return read(ctx, s, cypher, parameters{"ids": nodeIDs}, reading[graphsink.Hop]{readHops, query.IncludeDeleted, hopFrom})
	})
}

// Scan implements [graphsink.Reader].
func (s *store) Scan(ctx context.Context, query graphsink.ScanQuery) iter.Seq2[graphsink.Element, error] {
	return func(yield func(graphsink.Element, error) bool) {
		// Another store's checkpoints can show before the rest of its commit, so let that end.
		if err := s.awaitCommit(ctx); err != nil {
			yield(nil, s.queryFailure(ctx, err))
			return
		}
		if filter, ok := anyOf(query.Labels, quotedLabel); ok && query.WantsNodes() {
			filter = cmp.Or(filter, anyElement)
			for node, err := range read(ctx, s, fmt.Sprintf(scanNodes, filter), nil, nodesWith(filter, query.IncludeDeleted)) {
				if !yield(node, err) || err != nil {
					return
				}
			}
		}
		if filter, ok := anyOf(query.Types, quoted); ok && query.WantsEdges() {
			for edge, err := range read(ctx, s, fmt.Sprintf(scanEdges, filter), nil, edges(query.IncludeDeleted)) {
				if !yield(edge, err) {
					return
				}
			}
		}
	}
}

// anyOf writes a pattern's filter, which is empty for no names. It leaves out those that no delta
// can have, and is false if that leaves none.
func anyOf(names []string, quote func(string) (string, bool)) (string, bool) {
	if len(names) == 0 {
		return "", true
	}
	var usable []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if text, ok := quote(name); ok {
			usable = append(usable, text)
		}
	}
	return ":" + strings.Join(usable, "|"), len(usable) > 0
}

func quotedLabel(label string) (string, bool) {
	if label == elementLabel {
		return "`" + ownElementLabel + "`", true
	}
	return quoted(label)
}
