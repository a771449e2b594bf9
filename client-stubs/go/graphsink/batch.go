package graphsink

import "iter"

// Batch has at most one row for each element, and may have none. Read it as [Batch.Rows], or as
// columns: a group suits one bulk statement. Nothing in it is reused, so a store may keep any part.
type Batch struct {
	NodeGroups []NodeGroup
	EdgeGroups []EdgeGroup
	// One for each partition in the batch. Only a [Checkpointer] needs them.
	Ranges []Range

	stale []int
}

// Columns are equally long. Row i is (IDs[i], Versions[i], Properties[i]).
type Columns struct {
	// The batch's number for row 0, as [Batch.ReportStale] takes it.
	FirstRow int
	// Whether the rows are tombstones.
	Deleted  bool
	IDs      []string
	Versions []int64
	// JSON objects. Convert one to [Properties] for its typed values.
	Properties []string
}

// NodeGroup is the nodes that share their labels and deleted mark.
type NodeGroup struct {
	// Sorted and distinct. Each is an identifier, and so is safe in a statement between quotes.
	Labels []string
	Columns
}

// EdgeGroup is the edges that share their type and deleted mark.
type EdgeGroup struct {
	// An identifier.
	Type string
	Columns
	FromIDs, ToIDs []string
}

// Row is a [Node], an [Edge], a [NodeTombstone] or an [EdgeTombstone].
type Row interface{ isRow() }

// Node is a node's whole state at a version.
type Node struct {
	ID      string
	Version int64
	// Shared with the other rows of its group, so copy it before a change.
	Labels     []string
	Properties Properties
}

// EdgeKey identifies an edge. From and To are node ids.
type EdgeKey struct{ ID, Type, From, To string }

// Edge is an edge's whole state at a version. It makes each missing endpoint a placeholder.
type Edge struct {
	EdgeKey
	Version    int64
	Properties Properties
}

// NodeTombstone marks a node deleted, even an absent one, and leaves its edges.
type NodeTombstone struct {
	ID      string
	Version int64
}

// EdgeTombstone marks an edge deleted, even an absent one. It makes placeholders as an [Edge] does.
type EdgeTombstone struct {
	EdgeKey
	Version int64
}

func (Node) isRow()          {}
func (Edge) isRow()          {}
func (NodeTombstone) isRow() {}
func (EdgeTombstone) isRow() {}

// Row gives row i of the group.
func (g *NodeGroup) Row(i int) Row {
	if g.Deleted {
		return NodeTombstone{g.IDs[i], g.Versions[i]}
	}
	return Node{g.IDs[i], g.Versions[i], g.Labels, Properties(g.Properties[i])}
}

// Row gives row i of the group.
func (g *EdgeGroup) Row(i int) Row {
	key := EdgeKey{g.IDs[i], g.Type, g.FromIDs[i], g.ToIDs[i]}
	if g.Deleted {
		return EdgeTombstone{key, g.Versions[i]}
	}
	return Edge{key, g.Versions[i], Properties(g.Properties[i])}
}

// Rows gives each row with its number: those of the node groups, then those of the edge groups.
func (b *Batch) Rows() iter.Seq2[int, Row] {
	return func(yield func(int, Row) bool) {
		for _, group := range b.NodeGroups {
			for i := range group.IDs {
				if !yield(group.FirstRow+i, group.Row(i)) {
					return
				}
			}
		}
		for _, group := range b.EdgeGroups {
			for i := range group.IDs {
				if !yield(group.FirstRow+i, group.Row(i)) {
					return
				}
			}
		}
	}
}

// Len counts the rows.
func (b *Batch) Len() int {
	rows := 0
	for _, group := range b.NodeGroups {
		rows += len(group.IDs)
	}
	for _, group := range b.EdgeGroups {
		rows += len(group.IDs)
	}
	return rows
}

// ReportStale names the rows that changed nothing. It is optional, and feeds only the sidecar's
// counts. It replaces an earlier report, so it is safe in a transaction that a driver runs again.
func (b *Batch) ReportStale(rows []int) { b.stale = rows }

// Stale gives what was last passed to [Batch.ReportStale].
func (b *Batch) Stale() []int { return b.stale }
