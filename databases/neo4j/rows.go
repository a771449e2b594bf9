package main

import (
	"fmt"
	"slices"
	"strings"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

// rows is a batch in Neo4j's terms, checked against what Neo4j can hold.
type rows struct {
	nodes []nodeRow
	edges []edgeRow
	// Every node that the batch names, once: those of the node rows in order, then other endpoints.
	nodeIDs []string
	places  map[string]int // Where each is in nodeIDs.
}

type row struct {
	number  int // In the batch.
	id      string
	version int64
	// All that the element is to have, the layout's own included.
	properties parameters
}

type nodeRow struct {
	row
	labels []string
}

type edgeRow struct {
	row
	edgeType string
	from, to int // Places in nodeIDs.
}

func rowsOf(batch *graphsink.Batch) (*rows, error) {
	r := &rows{places: make(map[string]int, batch.Len())}
	for _, group := range batch.NodeGroups {
		labels, labelsErr := storedLabels(group.Labels), checkLabels(group.Labels)
		for i, id := range group.IDs {
			row, err := rowOf(&group.Columns, i)
			if err := firstError(labelsErr, err); err != nil {
				return nil, graphsink.Rejectf("node %s: %w", excerpt(id), err)
			}
			r.nodes = append(r.nodes, nodeRow{row, labels})
		}
	}
	r.placeNodes(batch.EdgeGroups)
	for _, group := range batch.EdgeGroups {
		typeErr := checkName("type", group.Type)
		for i, id := range group.IDs {
			from, to := group.FromIDs[i], group.ToIDs[i]
			row, err := rowOf(&group.Columns, i)
			if err := firstError(typeErr, err, checkID("from", from), checkID("to", to)); err != nil {
				return nil, graphsink.Rejectf("edge %s: %w", excerpt(id), err)
			}
			r.edges = append(r.edges, edgeRow{row, group.Type, r.places[from], r.places[to]})
		}
	}
	slices.SortFunc(r.edges, func(a, b edgeRow) int { return a.from - b.from })
	return r, nil
}

func rowOf(columns *graphsink.Columns, i int) (row, error) {
	id, version := columns.IDs[i], columns.Versions[i]
	properties, err := graphsink.Properties(columns.Properties[i]).Map()
	if err := firstError(err, checkID("id", id), checkProperties(properties)); err != nil {
		return row{}, err
	}
	properties[idProperty], properties[versionProperty] = id, version
	if columns.Deleted {
		properties[deletedProperty] = true
	}
	return row{columns.FirstRow + i, id, version, properties}, nil
}

// placeNodes sorts both parts of nodeIDs, so that the server walks its index from end to end.
func (r *rows) placeNodes(groups []graphsink.EdgeGroup) {
	slices.SortFunc(r.nodes, func(a, b nodeRow) int { return strings.Compare(a.id, b.id) })
	for _, node := range r.nodes {
		r.place(node.id)
	}
	withRows := len(r.nodeIDs)
	for _, group := range groups {
		for i := range group.IDs {
			r.place(group.FromIDs[i])
			r.place(group.ToIDs[i])
		}
	}
	otherEnds := r.nodeIDs[withRows:]
	slices.Sort(otherEnds)
	for i, id := range otherEnds {
		r.places[id] = withRows + i
	}
}

func (r *rows) place(nodeID string) {
	if _, known := r.places[nodeID]; !known {
		r.places[nodeID] = len(r.nodeIDs)
		r.nodeIDs = append(r.nodeIDs, nodeID)
	}
}

// String names the element if there is only one, as there is once the sidecar has halved enough.
func (r *rows) String() string {
	switch count := len(r.nodes) + len(r.edges); {
	case count != 1:
		return fmt.Sprintf("one of %d elements", count)
	case len(r.nodes) == 1:
		return "node " + excerpt(r.nodes[0].id)
	}
	return "edge " + excerpt(r.edges[0].id)
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
