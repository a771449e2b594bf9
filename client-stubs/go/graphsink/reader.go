package graphsink

import (
	"cmp"
	"context"
	"iter"
)

// Reader answers queries. A store that is one can be queried and exported through the sidecar, and
// checked by `graphsink conformance`. Its methods run concurrently, with each other and with Apply.
//
// Unless a query sets IncludeDeleted, an answer leaves out deleted elements and every edge that has
// a deleted endpoint. Placeholders are ordinary nodes.
type Reader interface {
	// Get looks elements up, and leaves out those that are absent.
	Get(ctx context.Context, query GetQuery) (Elements, error)
	// Neighbors walks breadth first, which [Walk] can do for it. It returns an [ErrNotFound] if the
	// starting node is absent or left out. The SDK fills in a served query's defaults.
	Neighbors(ctx context.Context, query NeighborsQuery) (Neighborhood, error)
	// Scan gives, in any order and exactly once, each element that is there throughout. An error
	// ends it. The SDK does the paging.
	Scan(ctx context.Context, query ScanQuery) iter.Seq2[Element, error]
}

// PlaceholderVersion is the version of a node that only an edge has named so far.
const PlaceholderVersion = -1

// Element is a [NodeState] or an [EdgeState].
type Element interface{ isElement() }

// NodeState is what a store holds for a node.
type NodeState struct {
	ID      string
	Version int64
	Deleted bool
	// May be shared with other nodes, so copy it before a change.
	Labels     []string
	Properties Properties
}

// EdgeState is what a store holds for an edge.
type EdgeState struct {
	EdgeKey
	Version    int64
	Deleted    bool
	Properties Properties
}

func (NodeState) isElement() {}
func (EdgeState) isElement() {}

// Elements is the answer to a [GetQuery].
type Elements struct {
	Nodes []NodeState
	Edges []EdgeState
}

// GetQuery names elements. An edge key with only its ID names every edge that has that id.
type GetQuery struct {
	NodeIDs        []string
	Edges          []EdgeKey
	IncludeDeleted bool
}

// Direction is which of a node's edges to follow.
type Direction int

// The zero Direction is Both.
const (
	Both Direction = iota
	Out
	In
)

// NeighborsQuery describes a walk.
type NeighborsQuery struct {
	NodeID    string
	Direction Direction
	// Follow only edges of these types. Empty means all.
	Types []string
	// How many edges away to go. 0 means 1.
	Depth int
	// The most edges to return. 0 means 1,000.
	Limit          int
	IncludeDeleted bool
}

// Neighborhood is the answer to a [NeighborsQuery].
type Neighborhood struct {
	// Each node that was reached, once, nearest first. The starting node is not among them.
	Nodes []NodeState
	// Each edge that was followed, once.
	Edges []EdgeState
	// Whether the limit left something out.
	Truncated bool
}

// ScanQuery asks for the nodes with any of the labels and the edges with any of the types. With
// neither, it asks for everything.
type ScanQuery struct {
	Labels, Types  []string
	IncludeDeleted bool
}

// WantsNodes says whether any node can match.
func (q ScanQuery) WantsNodes() bool { return len(q.Labels) > 0 || len(q.Types) == 0 }

// WantsEdges says whether any edge can match.
func (q ScanQuery) WantsEdges() bool { return len(q.Types) > 0 || len(q.Labels) == 0 }

func (q NeighborsQuery) withDefaults() (NeighborsQuery, error) {
	if q.Depth < 0 || q.Limit < 0 {
		return q, Rejectf("the depth and the limit must not be negative")
	}
	if q.Direction < Both || q.Direction > In {
		return q, Rejectf("unknown direction %d", q.Direction)
	}
	q.Depth, q.Limit = cmp.Or(q.Depth, 1), cmp.Or(q.Limit, 1000)
	return q, nil
}
