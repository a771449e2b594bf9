// Package items turns protobuf items into JSON events for a mapping.
package items

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
)

// name is what an item and a reference to it have in common.
type name struct {
	ID         string `json:"id"`
	GlobalName string `json:"globalName"`
	Context    string `json:"context"`
	Type       string `json:"type"`
	Value      string `json:"value"`
}

type event struct {
	name
	Timestamp  time.Time      `json:"timestamp,omitzero"`
	Backend    string         `json:"backend,omitempty"`
	Attributes map[string]any `json:"attributes"`
	References []name         `json:"references"`
}

var escape = strings.NewReplacer("%", "%25", "/", "%2F").Replace

// Each part of a global name may hold dots, so two items can share one. They cannot share an ID.
// Graphs are keyed on it, so its spelling is a stored format.
func nameOf(context, kind, value string) name {
	return name{escape(context) + "/" + escape(kind) + "/" + value, context + "." + kind + "." + value, context, kind, value}
}

// ToJSON gives the same text for the same item.
func ToJSON(message []byte) ([]byte, error) {
	var item Item
	if err := proto.Unmarshal(message, &item); err != nil {
		return nil, fmt.Errorf("not a protobuf item: %w", err)
	}
	if item.Context == "" || item.Type == "" {
		return nil, errors.New("the item lacks its context or its type")
	}
	attributes := item.Attributes.GetValues().AsMap()
	value := uniqueText(attributes[item.UniqueAttribute])
	if value == "" {
		return nil, fmt.Errorf("the item's unique attribute %.100q is absent, empty or not a scalar", item.UniqueAttribute)
	}
	e := event{
		name:       nameOf(item.Context, item.Type, value),
		Backend:    item.Metadata.GetBackendName(),
		Attributes: attributes,
		References: references(item.LinkedItems),
	}
	if timestamp := item.Metadata.GetTimestamp(); timestamp != nil {
		if err := timestamp.CheckValid(); err != nil {
			return nil, fmt.Errorf("the item's timestamp: %w", err)
		}
		e.Timestamp = timestamp.AsTime()
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(e)
	return bytes.TrimSpace(text.Bytes()), err
}

// uniqueText spells a value as a reference does. It is empty if the value cannot name an item.
func uniqueText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return ""
}

// references leaves out repeats, and those that have an empty field.
func references(links []*Reference) []name {
	names, seen := []name{}, map[string]bool{}
	for _, link := range links {
		n := nameOf(link.Context, link.Type, link.UniqueAttributeValue)
		if n.Context != "" && n.Type != "" && n.Value != "" && !seen[n.ID] {
			names, seen[n.ID] = append(names, n), true
		}
	}
	return names
}
