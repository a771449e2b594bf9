package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"
)

type delta struct {
	key   key
	state *state
}

// readDelta checks a record against ankka.graph-delta.v1. encoding/json cannot see a name that is
// given twice, so the baseline is spared that one rule.
func readDelta(recordKey, value []byte) (delta, error) {
	var fields struct {
		key
		Kind       string              `json:"kind"`
		Element    string              `json:"element"`
		Version    property            `json:"version"`
		Labels     []string            `json:"labels"`
		Properties map[string]property `json:"properties"`
	}
	if !utf8.Valid(value) {
		return delta{}, errors.New("not UTF-8")
	}
	if err := json.Unmarshal(value, &fields); err != nil {
		return delta{}, err
	}
	version, whole := fields.Version.value.(int64)
	d := delta{fields.key, &state{Version: version, Deleted: fields.Kind == "tombstone"}}
	element := fields.Element
	if !d.state.Deleted {
		element, d.state.Properties = fields.Kind, fields.Properties
	}
	if element == "node" {
		d.key = key{ID: fields.ID}
		if !d.state.Deleted {
			slices.Sort(fields.Labels)
			d.state.Labels = slices.Compact(fields.Labels)
		}
	}
	switch {
	case element != "node" && element != "edge":
		return d, errors.New("unknown kind or element")
	case d.key.ID == "" || string(recordKey) != element+":"+d.key.ID:
		return d, errors.New("the key must be the element, a colon and a non-empty id")
	case !whole || version < 0:
		return d, errors.New("version must be a whole number, 0 or more")
	case element == "edge" && (notIdentifier(d.key.Type) || d.key.From == "" || d.key.To == ""):
		return d, errors.New("an edge needs a type and two endpoints")
	case slices.ContainsFunc(d.state.Labels, notIdentifier):
		return d, errors.New("labels must be identifiers")
	}
	for _, reserved := range [...]string{"id", "_version", "_deleted"} {
		if _, found := d.state.Properties[reserved]; found {
			return d, errors.New("a property has a reserved name")
		}
	}
	return d, nil
}

func notIdentifier(name string) bool {
	for i, c := range []byte(name) {
		letter := c == '_' || c >= 'A' && c <= 'Z' || c >= 'a' && c <= 'z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return true
		}
	}
	return name == ""
}

// property decodes itself, which keeps integers exact and is quicker than a Decoder with UseNumber.
type property struct{ value any }

func (p *property) UnmarshalJSON(text []byte) (err error) {
	switch text[0] {
	case '"':
		p.value, err = readString(text)
	case 't', 'f':
		p.value = text[0] == 't'
	case '[':
		p.value, err = readArray(text)
	case '{', 'n':
		err = errors.New("not a string, boolean or number")
	default:
		p.value, err = readNumber(text)
	}
	return err
}

func readString(text []byte) (string, error) {
	if bytes.IndexByte(text, '\\') < 0 {
		return string(text[1 : len(text)-1]), nil
	}
	var s string
	err := json.Unmarshal(text, &s)
	return s, err
}

func readArray(text []byte) ([]property, error) {
	var items []property
	if err := json.Unmarshal(text, &items); err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, errors.New("an array must not be empty")
	}
	for _, item := range items {
		if t := reflect.TypeOf(item.value); t != reflect.TypeOf(items[0].value) || t.Kind() == reflect.Slice {
			return nil, errors.New("an array must be flat and of one type")
		}
	}
	return items, nil
}

func readNumber(text []byte) (any, error) {
	if !bytes.ContainsAny(text, ".eE") {
		return strconv.ParseInt(string(text), 10, 64)
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || f != math.Trunc(f) {
		return f, err
	}
	// 9007199254740993.0 is an integer, and would not survive a float64.
	exact, ok := new(big.Rat).SetString(string(text))
	if !ok || !exact.IsInt() {
		return f, nil
	}
	return strconv.ParseInt(exact.Num().String(), 10, 64)
}
