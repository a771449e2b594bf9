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
	// The first edge with an id is hashed by that id alone, so a query by id needs no index of its
	// own. Any later one, a twin, is hashed by its identity, and listed here under the first.
	twins map[ref][]ref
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
		for i, found := range g.ensureNodes(group.IDs) {
			if !g.nodes.at(found).take(&group.Columns, i, labels) {
				stale = append(stale, group.FirstRow+i)
			}
		}
	}
	for _, group := range batch.EdgeGroups {
		kind := g.intern(group.Type)
		for i, found := range g.ensureEdges(&group, kind) {
			if !g.edges.at(found).take(&group.Columns, i, kind) {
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

func hashID(id string) uint32 { return uint32(maphash.String(seed, id)) }

func (g *Graph) findNode(id string, hash uint32) ref {
	return g.nodes.find(hash, func(n *node) bool { return n.id == id })
}

// edgeIdentity is an [EdgeKey] with its parts looked up.
type edgeIdentity struct {
	id       string
	kind     *shape
	from, to ref
}

// Only a twin's hash has this bit, so a search for a first edge never finds one.
const twinBit = 1 << 31

func hashFirst(id string) uint32 { return hashID(id) &^ twinBit }

func hashTwin(key edgeIdentity) uint32 { return uint32(maphash.Comparable(seed, key)) | twinBit }

func (g *Graph) firstEdge(id string, hash uint32) ref {
	return g.edges.find(hash, func(e *edge) bool { return e.id == id })
}

// findEdge takes the first edge that has the key's id, or 0.
func (g *Graph) findEdge(key edgeIdentity, first ref) ref {
	matches := func(e *edge) bool { return edgeIdentity{e.id, e.shape, e.from, e.to} == key }
	if first == 0 || matches(g.edges.at(first)) {
		return first
	}
	return g.edges.find(hashTwin(key), matches)
}

// ensureNodes looks nodes up, and makes each absent one a placeholder.
func (g *Graph) ensureNodes(ids []string) []ref {
	hashes, found := convert(ids, hashID), make([]ref, len(ids))
	g.nodes.warm(hashes, func(n *node) string { return n.id })
	for i, id := range ids {
		if found[i] = g.findNode(id, hashes[i]); found[i] == 0 {
			found[i] = g.nodes.add(hashes[i], node{id: id, state: placeholder})
		}
	}
	return found
}

// ensureEdges adds each absent edge below every version, so that its first row applies.
func (g *Graph) ensureEdges(group *EdgeGroup, kind *shape) []ref {
	from, to := g.ensureNodes(group.FromIDs), g.ensureNodes(group.ToIDs)
	hashes, found := convert(group.IDs, hashFirst), make([]ref, len(from))
	g.edges.warm(hashes, func(e *edge) string { return e.id })
	for i, id := range group.IDs {
		key, first := edgeIdentity{id, kind, from[i], to[i]}, g.firstEdge(id, hashes[i])
		switch found[i] = g.findEdge(key, first); {
		case first == 0:
			found[i] = g.addEdge(key, hashes[i])
		case found[i] == 0:
			found[i] = g.addEdge(key, hashTwin(key))
			if g.twins == nil {
				g.twins = map[ref][]ref{}
			}
			g.twins[first] = append(g.twins[first], found[i])
		}
	}
	return found
}

func (g *Graph) addEdge(key edgeIdentity, hash uint32) ref {
	source, target := g.nodes.at(key.from), g.nodes.at(key.to)
	added := g.edges.add(hash, edge{key.id, state{version: -1, shape: key.kind}, key.from, key.to, source.firstOut, target.firstIn})
	source.firstOut, target.firstIn = added, added
	return added
}
