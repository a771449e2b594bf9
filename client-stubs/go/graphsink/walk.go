package graphsink

import "iter"

// Hop is an edge, and the node at its far end.
type Hop struct {
	Edge EdgeState
	Node NodeState
}

// Walk does the breadth-first part of [Reader.Neighbors], once the store has found the starting
// node. It calls step once for each level, with the ids of the nodes to go on from. step gives their
// edges that match the query's Direction, Types and IncludeDeleted, and may repeat one.
func Walk(query NeighborsQuery, step func(nodeIDs []string) iter.Seq2[Hop, error]) (Neighborhood, error) {
	query, err := query.withDefaults()
	if err != nil {
		return Neighborhood{}, err
	}
	var found Neighborhood
	seenNodes, seenEdges := map[string]bool{query.NodeID: true}, map[EdgeKey]bool{}
	level := []string{query.NodeID}
	for depth := 0; depth < query.Depth && len(level) > 0; depth++ {
		var next []string
		for hop, err := range step(level) {
			if err != nil {
				return Neighborhood{}, err
			}
			if seenEdges[hop.Edge.EdgeKey] {
				continue
			}
			if len(found.Edges) == query.Limit {
				found.Truncated = true
				return found, nil
			}
			seenEdges[hop.Edge.EdgeKey] = true
			found.Edges = append(found.Edges, hop.Edge)
			if !seenNodes[hop.Node.ID] {
				seenNodes[hop.Node.ID] = true
				found.Nodes = append(found.Nodes, hop.Node)
				next = append(next, hop.Node.ID)
			}
		}
		level = next
	}
	return found, nil
}
