// Package delta builds ankka.graph-delta.v1 records, for any Kafka client to publish. It refuses what
// the sidecar would refuse, so that a bad delta fails in its publisher and holds no partition.
package delta

import "errors"

// ErrInvalid matches every refusal. The error's text names the element and the rule.
var ErrInvalid = errors.New("invalid delta")

// Delta is a [Node], an [Edge], a [NodeTombstone] or an [EdgeTombstone].
type Delta interface {
	Record() (Record, error)
}

// Record is what to publish. Partition it by the murmur2 hash of its key, as Java's client does.
type Record struct {
	Key, Value []byte
	Headers    []Header
}

// Header converts to the header type of the usual Kafka clients.
type Header struct {
	Key   string
	Value []byte
}

// Properties holds strings, booleans, integers, floats, and non-empty slices of one of those. A whole
// float is an integer by the contract, so []float64{1.5, 2} is mixed and is refused.
type Properties = map[string]any

// Node states a node's whole state at a version.
type Node struct {
	ID         string
	Version    int64
	Labels     []string
	Properties Properties
	// The id of the entity that the delta is about, for the ce-subject header. ID by default.
	Subject string
}

// Edge states an edge's whole state at a version. An ID must keep its Type, From and To for ever.
type Edge struct {
	ID             string
	Version        int64
	Type, From, To string
	Properties     Properties
	Subject        string
}

// NodeTombstone deletes a node.
type NodeTombstone struct {
	ID      string
	Version int64
	Subject string
}

// EdgeTombstone deletes an edge.
type EdgeTombstone struct {
	ID             string
	Version        int64
	Type, From, To string
	Subject        string
}

// Record checks and encodes the delta.
func (d Node) Record() (Record, error) {
	return value{Kind: "node", ID: d.ID, Version: d.Version, Labels: d.Labels}.record(d.Properties, d.Subject)
}

// Record checks and encodes the delta.
func (d Edge) Record() (Record, error) {
	v := value{Kind: "edge", ID: d.ID, Version: d.Version, Type: d.Type, From: d.From, To: d.To}
	return v.record(d.Properties, d.Subject)
}

// Record checks and encodes the delta.
func (d NodeTombstone) Record() (Record, error) {
	return value{Kind: "tombstone", Element: "node", ID: d.ID, Version: d.Version}.record(nil, d.Subject)
}

// Record checks and encodes the delta.
func (d EdgeTombstone) Record() (Record, error) {
	v := value{Kind: "tombstone", Element: "edge", ID: d.ID, Version: d.Version, Type: d.Type, From: d.From, To: d.To}
	return v.record(nil, d.Subject)
}
