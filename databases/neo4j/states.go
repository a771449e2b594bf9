package main

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

func firstNode(row list) (graphsink.NodeState, error) { return nodeFrom(item[[]any](row, 0)) }

func firstEdge(row list) (graphsink.EdgeState, error) {
	columns := list(item[[]any](row, 0))
	state, err := stateFrom(item[parameters](columns, 0))
	key := graphsink.EdgeKey{ID: state.ID, Type: columns.text(1), From: columns.text(2), To: columns.text(3)}
	return graphsink.EdgeState{EdgeKey: key, Version: state.Version, Deleted: state.Deleted, Properties: state.Properties}, err
}

func hopFrom(row list) (graphsink.Hop, error) {
	edge, edgeErr := firstEdge(row)
	node, nodeErr := firstNode(row[1:])
	return graphsink.Hop{Edge: edge, Node: node}, firstError(edgeErr, nodeErr)
}

func nodeFrom(columns list) (graphsink.NodeState, error) {
	state, err := stateFrom(item[parameters](columns, 0))
	state.Labels = deltaLabels(columns.texts(1))
	return state, err
}

// stateFrom reads what nodes and edges have in common.
func stateFrom(stored parameters) (state graphsink.NodeState, err error) {
	state.ID, _ = stored[idProperty].(string)
	state.Version = storedVersion(stored[versionProperty])
	state.Deleted, _ = stored[deletedProperty].(bool)
	properties := make(parameters, len(stored))
	for name, value := range stored {
		if name == idProperty || name == versionProperty || name == deletedProperty {
			continue
		}
		if value, ok := inContract(value); ok {
			properties[name] = value
		}
	}
	state.Properties, err = graphsink.EncodeProperties(properties)
	return state, err
}

// inContract turns a value that only another writer can have left, such as a date, into text. An
// empty list has no such form, and is left out.
func inContract(value any) (any, bool) {
	items, isList := value.([]any)
	switch {
	case !isList && isForeign(value):
		return asText(value), value != nil
	case slices.ContainsFunc(items, isForeign):
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = asText(item)
		}
		return texts, true
	}
	return value, !isList || len(items) > 0
}

func isForeign(value any) bool {
	switch value := value.(type) {
	case string, bool, int64:
		return false
	case float64:
		return math.IsNaN(value) || math.IsInf(value, 0)
	}
	return true
}

func asText(value any) string {
	switch value := value.(type) {
	case []byte:
		return base64.StdEncoding.EncodeToString(value)
	case time.Time:
		return value.Format(time.RFC3339Nano)
	}
	return strings.ToValidUTF8(fmt.Sprint(value), "\uFFFD")
}
