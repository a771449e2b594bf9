package graphsink

import (
	"context"
	"fmt"
	"iter"
	"slices"
)

// Node looks up a node that is not deleted. [Graph.Get] can also give deleted ones.
func (g *Graph) Node(id string) (NodeState, bool) { return g.node(id, false) }

// Edge looks up an edge that is not deleted and has no deleted endpoint.
func (g *Graph) Edge(key EdgeKey) (EdgeState, bool) { return g.edge(key, false) }

// Nodes gives the nodes that are not deleted and have any of the labels; with none, all of them. It
// looks at every node. The loop's body runs with no lock held.
func (g *Graph) Nodes(labels ...string) iter.Seq[NodeState] { return g.scanNodes(labels, false) }

// Edges is as [Graph.Nodes], for the edges of any of the types.
func (g *Graph) Edges(types ...string) iter.Seq[EdgeState] { return g.scanEdges(types, false) }

// Get implements [Reader].
func (g *Graph) Get(_ context.Context, query GetQuery) (Elements, error) {
	var found Elements
	for _, id := range query.NodeIDs {
		if node, ok := g.node(id, query.IncludeDeleted); ok {
			found.Nodes = append(found.Nodes, node)
		}
	}
	bareIDs := map[string]bool{}
	for _, key := range query.Edges {
		if key == (EdgeKey{ID: key.ID}) {
			if !bareIDs[key.ID] {
				found.Edges = append(found.Edges, g.edgesWithID(key.ID, query.IncludeDeleted)...)
			}
			bareIDs[key.ID] = true
		} else if edge, ok := g.edge(key, query.IncludeDeleted); ok {
			found.Edges = append(found.Edges, edge)
		}
	}
	return found, nil
}

// Neighbors implements [Reader]. The answer is from one moment.
func (g *Graph) Neighbors(_ context.Context, query NeighborsQuery) (Neighborhood, error) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if start := g.nodeRef(query.NodeID); start == 0 || !g.nodes.at(start).shows(query.IncludeDeleted) {
		return Neighborhood{}, fmt.Errorf("node %q is %w", query.NodeID, ErrNotFound)
	}
	return Walk(query, func(nodeIDs []string) iter.Seq2[Hop, error] {
		return func(yield func(Hop, error) bool) {
			for _, id := range nodeIDs {
				for e, far := range g.edgesAt(id, query.Direction) {
					follow := g.hasAny(g.edges.at(e).shape, query.Types) && g.edgeShows(e, query.IncludeDeleted)
					if follow && !yield(Hop{g.edgeState(e), g.nodeState(far)}, nil) {
						return
					}
				}
			}
		}
	})
}

// Scan implements [Reader].
func (g *Graph) Scan(ctx context.Context, query ScanQuery) iter.Seq2[Element, error] {
	return func(yield func(Element, error) bool) {
		if query.WantsNodes() && !forward(ctx, g.scanNodes(query.Labels, query.IncludeDeleted), yield) {
			return
		}
		if query.WantsEdges() {
			forward(ctx, g.scanEdges(query.Types, query.IncludeDeleted), yield)
		}
	}
}

// forward returns whether to go on.
func forward[E Element](ctx context.Context, elements iter.Seq[E], yield func(Element, error) bool) bool {
	for element := range elements {
		if err := ctx.Err(); err != nil {
			yield(nil, err)
			return false
		}
		if !yield(element, nil) {
			return false
		}
	}
	return true
}

func (g *Graph) node(id string, includeDeleted bool) (NodeState, bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	found := g.nodeRef(id)
	if found == 0 || !g.nodes.at(found).shows(includeDeleted) {
		return NodeState{}, false
	}
	return g.nodeState(found), true
}

func (g *Graph) edge(key EdgeKey, includeDeleted bool) (EdgeState, bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	identity := edgeIdentity{key.ID, g.shapeNamed[key.Type], g.nodeRef(key.From), g.nodeRef(key.To)}
	found := g.findEdge(identity, g.firstEdge(key.ID, hashFirst(key.ID)))
	if found == 0 || !g.edgeShows(found, includeDeleted) {
		return EdgeState{}, false
	}
	return g.edgeState(found), true
}

func (g *Graph) edgesWithID(id string, includeDeleted bool) (states []EdgeState) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	first := g.firstEdge(id, hashFirst(id))
	if first == 0 {
		return nil
	}
	for _, r := range append([]ref{first}, g.twins[first]...) {
		if g.edgeShows(r, includeDeleted) {
			states = append(states, g.edgeState(r))
		}
	}
	return states
}

func (g *Graph) scanNodes(labels []string, includeDeleted bool) iter.Seq[NodeState] {
	wanted := func(_ ref, n *node) bool { return g.hasAny(n.shape, labels) && n.shows(includeDeleted) }
	return scan(g, &g.nodes, wanted, g.nodeState)
}

func (g *Graph) scanEdges(types []string, includeDeleted bool) iter.Seq[EdgeState] {
	wanted := func(r ref, e *edge) bool { return g.hasAny(e.shape, types) && g.edgeShows(r, includeDeleted) }
	return scan(g, &g.edges, wanted, g.edgeState)
}

// mostCopied is few, since each element may be large.
const mostCopied = 32

// scan copies a few elements at a time under the lock, so that a slow loop never holds deltas up.
func scan[T, State any](g *Graph, items *table[T], wanted func(ref, *T) bool, stateOf func(ref) State) iter.Seq[State] {
	return func(yield func(State) bool) {
		g.mu.RLock()
		last := items.count
		g.mu.RUnlock()
		var page []State
		for next := ref(1); next <= last; page = page[:0] {
			g.mu.RLock()
			for end := min(last, next+pageItems); next <= end && len(page) < mostCopied; next++ {
				if wanted(next, items.at(next)) {
					page = append(page, stateOf(next))
				}
			}
			g.mu.RUnlock()
			for _, state := range page {
				if !yield(state) {
					return
				}
			}
		}
	}
}

// The rest needs the lock held.

func (g *Graph) nodeRef(id string) ref { return g.findNode(id, hashID(id)) }

// edgesAt gives the edges of a node that exists, each with its far end.
func (g *Graph) edgesAt(id string, direction Direction) iter.Seq2[ref, ref] {
	return func(yield func(ref, ref) bool) {
		n := g.nodes.at(g.nodeRef(id))
		for r := n.firstOut; r != 0 && direction != In; r = g.edges.at(r).nextOut {
			if !yield(r, g.edges.at(r).to) {
				return
			}
		}
		for r := n.firstIn; r != 0 && direction != Out; r = g.edges.at(r).nextIn {
			if !yield(r, g.edges.at(r).from) {
				return
			}
		}
	}
}

func (g *Graph) hasAny(s shape, names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(g.shapes[s], func(own string) bool { return slices.Contains(names, own) })
}

func (n *node) shows(includeDeleted bool) bool { return includeDeleted || !n.deleted }

func (g *Graph) edgeShows(r ref, includeDeleted bool) bool {
	e := g.edges.at(r)
	return includeDeleted || !e.deleted && !g.nodes.at(e.from).deleted && !g.nodes.at(e.to).deleted
}

func (g *Graph) nodeState(r ref) NodeState {
	n := g.nodes.at(r)
	return NodeState{g.nodes.id(r), n.version, n.deleted, g.shapes[n.shape], g.nodes.properties(r)}
}

func (g *Graph) edgeState(r ref) EdgeState {
	e := g.edges.at(r)
	key := EdgeKey{g.edges.id(r), g.shapes[e.shape][0], g.nodes.id(e.from), g.nodes.id(e.to)}
	return EdgeState{key, e.version, e.deleted, g.edges.properties(r)}
}
