package graphsink

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
)

// Graph is a ready store in memory, which keeps the contract's rules and is a [Reader]. It is safe
// to query while deltas are applied. The zero Graph is empty and ready; do not copy one after use.
type Graph struct {
	mu    sync.RWMutex // Guards all the rest.
	nodes table[node]
	edges table[edge]
	// Each label set and edge type is kept once, under its names joined by spaces.
	shapes map[string]*shape
}

var (
	_ Reader         = (*Graph)(nil)
	_ StatusReporter = (*Graph)(nil)
)

// shape is a node's labels, or an edge's one type.
type shape struct{ names []string }

type state struct {
	version    int64
	properties Properties
	shape      *shape
	deleted    bool
}

// A node's edges are linked lists, so that adding one to a hub costs no more than to any node.
type node struct {
	id string
	state
	firstOut, firstIn ref
}

type edge struct {
	id string
	state
	from, to        ref
	nextOut, nextIn ref
}

var (
	placeholder = state{version: PlaceholderVersion, properties: NoProperties, shape: &shape{}}
	seed        = maphash.MakeSeed()
)

// NewGraph makes an empty graph.
func NewGraph() *Graph { return &Graph{} }

// Apply implements [Store], and reports the stale rows.
func (g *Graph) Apply(_ context.Context, batch *Batch) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var stale []int
	for _, group := range batch.NodeGroups {
		labels := g.intern(group.Labels...)
		for i, id := range group.IDs {
			if !g.nodes.at(g.ensureNode(id)).take(&group.Columns, i, labels) {
				stale = append(stale, group.FirstRow+i)
			}
		}
	}
	for _, group := range batch.EdgeGroups {
		kind := g.intern(group.Type)
		for i, id := range group.IDs {
			from, to := g.ensureNode(group.FromIDs[i]), g.ensureNode(group.ToIDs[i])
			if !g.edges.at(g.ensureEdge(id, kind, from, to)).take(&group.Columns, i, kind) {
				stale = append(stale, group.FirstRow+i)
			}
		}
	}
	batch.ReportStale(stale)
	return nil
}

// Status implements [StatusReporter], with the counts.
func (g *Graph) Status(context.Context) (Status, error) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return Status{Serving: true, Counts: &Counts{int64(g.nodes.count), int64(g.edges.count)}}, nil
}

// take replaces the whole state with row i, unless that is stale.
func (s *state) take(rows *Columns, i int, shape *shape) bool {
	if rows.Versions[i] <= s.version {
		return false
	}
	*s = state{rows.Versions[i], Properties(rows.Properties[i]), shape, rows.Deleted}
	return true
}

func (g *Graph) intern(names ...string) *shape {
	key := strings.Join(names, " ")
	if g.shapes[key] == nil {
		if g.shapes == nil {
			g.shapes = map[string]*shape{}
		}
		g.shapes[key] = &shape{slices.Clip(slices.Clone(names))}
	}
	return g.shapes[key]
}

func (g *Graph) findNode(id string) (found ref, hash uint32) {
	hash = uint32(maphash.String(seed, id))
	return g.nodes.find(hash, func(n *node) bool { return n.id == id }), hash
}

func (g *Graph) findEdge(id string, kind *shape, from, to ref) (found ref, hash uint32) {
	type identity struct {
		id       uint64
		kind     *shape
		from, to ref
	}
	hash = uint32(maphash.Comparable(seed, identity{maphash.String(seed, id), kind, from, to}))
	return g.edges.find(hash, func(e *edge) bool {
		return e.from == from && e.to == to && e.shape == kind && e.id == id
	}), hash
}

// ensureNode makes an absent node a placeholder.
func (g *Graph) ensureNode(id string) ref {
	found, hash := g.findNode(id)
	if found == 0 {
		found = g.nodes.add(hash, node{id: id, state: placeholder})
	}
	return found
}

// ensureEdge adds an absent edge below every version, so that its first row applies.
func (g *Graph) ensureEdge(id string, kind *shape, from, to ref) ref {
	found, hash := g.findEdge(id, kind, from, to)
	if found == 0 {
		source, target := g.nodes.at(from), g.nodes.at(to)
		found = g.edges.add(hash, edge{id, state{version: -1, shape: kind}, from, to, source.firstOut, target.firstIn})
		source.firstOut, target.firstIn = found, found
	}
	return found
}
