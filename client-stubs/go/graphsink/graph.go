package graphsink

import (
	"context"
	"hash/maphash"
	"iter"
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
	// Each label set and edge type is kept once, and found by its names joined by spaces.
	shapes     [][]string
	shapeNamed map[string]shape
}

var (
	_ Reader         = (*Graph)(nil)
	_ StatusReporter = (*Graph)(nil)
)

// shape numbers a node's labels, or an edge's one type, from 1. A placeholder's is 0.
type shape uint32

type state struct {
	version int64
	shape   shape
	deleted bool
}

// A node's edges are linked lists, so that adding one to a hub costs no more than to any node.
type node struct {
	state
	firstOut, firstIn ref
}

type edge struct {
	state
	from, to        ref
	nextOut, nextIn ref
}

var seed = maphash.MakeSeed()

// NewGraph makes an empty graph.
func NewGraph() *Graph { return &Graph{} }

// Apply implements [Store], and reports the stale rows.
func (g *Graph) Apply(_ context.Context, batch *Batch) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var stale []int
	for _, group := range batch.NodeGroups {
		labels := g.intern(group.Labels...)
		for i, found := range inChunks(len(group.IDs), func(i, j int) []ref { return g.ensureNodes(group.IDs[i:j]) }) {
			if g.nodes.at(found).take(&group.Columns, i, labels) {
				g.nodes.write(found, group.IDs[i], group.Properties[i])
			} else {
				stale = append(stale, group.FirstRow+i)
			}
		}
	}
	for _, group := range batch.EdgeGroups {
		kind := g.intern(group.Type)
		for i, found := range inChunks(len(group.IDs), func(i, j int) []ref {
			return g.ensureEdges(group.IDs[i:j], group.FromIDs[i:j], group.ToIDs[i:j], kind)
		}) {
			if g.edges.at(found).take(&group.Columns, i, kind) {
				g.edges.write(found, group.IDs[i], group.Properties[i])
			} else {
				stale = append(stale, group.FirstRow+i)
			}
		}
	}
	batch.ReportStale(stale)
	return nil
}

// inChunks gives each row's element. It looks up so few at a time that what a lookup warmed is
// still in the processor's caches, that of addresses too, when the row is applied.
func inChunks(rows int, lookUp func(start, end int) []ref) iter.Seq2[int, ref] {
	const chunk = 128
	return func(yield func(int, ref) bool) {
		for start := 0; start < rows; start += chunk {
			for i, found := range lookUp(start, min(start+chunk, rows)) {
				if !yield(start+i, found) {
					return
				}
			}
		}
	}
}

// Status implements [StatusReporter], with the counts.
func (g *Graph) Status(context.Context) (Status, error) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return Status{Serving: true, Counts: &Counts{int64(g.nodes.count), int64(g.edges.count)}}, nil
}

// take replaces the whole state with row i, unless that is stale.
func (s *state) take(rows *Columns, i int, shape shape) bool {
	if rows.Versions[i] <= s.version {
		return false
	}
	*s = state{rows.Versions[i], shape, rows.Deleted}
	return true
}

func (g *Graph) intern(names ...string) shape {
	key := strings.Join(names, " ")
	if g.shapeNamed[key] == 0 {
		if g.shapes == nil {
			g.shapes, g.shapeNamed = [][]string{nil}, map[string]shape{}
		}
		g.shapeNamed[key] = shape(len(g.shapes))
		g.shapes = append(g.shapes, slices.Clip(slices.Clone(names)))
	}
	return g.shapeNamed[key]
}

func hashID(id string) uint32 { return uint32(maphash.String(seed, id)) }

func (g *Graph) findNode(id string, hash uint32) ref {
	return g.nodes.find(hash, func(r ref) bool { return g.nodes.hasID(r, id) })
}

// edgeIdentity is an [EdgeKey] with its parts looked up.
type edgeIdentity struct {
	id       string
	kind     shape
	from, to ref
}

// Only a twin's hash has this bit, so a search for a first edge never finds one.
const twinBit = 1 << 31

func hashFirst(id string) uint32 { return hashID(id) &^ twinBit }

func hashTwin(key edgeIdentity) uint32 { return uint32(maphash.Comparable(seed, key)) | twinBit }

func (g *Graph) firstEdge(id string, hash uint32) ref {
	return g.edges.find(hash, func(r ref) bool { return g.edges.hasID(r, id) })
}

// findEdge takes the first edge that has the key's id, or 0.
func (g *Graph) findEdge(key edgeIdentity, first ref) ref {
	matches := func(r ref) bool {
		e := g.edges.at(r)
		return e.shape == key.kind && e.from == key.from && e.to == key.to && g.edges.hasID(r, key.id)
	}
	if first == 0 || matches(first) {
		return first
	}
	return g.edges.find(hashTwin(key), matches)
}

// ensureNodes looks nodes up, and makes each absent one a placeholder.
func (g *Graph) ensureNodes(ids []string) []ref {
	hashes, found := convert(ids, hashID), make([]ref, len(ids))
	g.nodes.warm(hashes)
	for i, id := range ids {
		if found[i] = g.findNode(id, hashes[i]); found[i] == 0 {
			found[i] = g.nodes.add(hashes[i], id, string(NoProperties), node{version: PlaceholderVersion})
		}
	}
	return found
}

// ensureEdges adds each absent edge below every version, so that its first row applies.
func (g *Graph) ensureEdges(ids, fromIDs, toIDs []string, kind shape) []ref {
	from, to := g.ensureNodes(fromIDs), g.ensureNodes(toIDs)
	hashes, found := convert(ids, hashFirst), make([]ref, len(from))
	g.edges.warm(hashes)
	for i, id := range ids {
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
	added := g.edges.add(hash, key.id, "", edge{state{version: -1, shape: key.kind}, key.from, key.to, source.firstOut, target.firstIn})
	source.firstOut, target.firstIn = added, added
	return added
}
