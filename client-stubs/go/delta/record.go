package delta

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"graphsink.example/graphsink.git/client-stubs/go/internal/values"
)

const mostValueBytes = 16 << 20

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// value is a record's JSON.
type value struct {
	Kind       string          `json:"kind"`
	Element    string          `json:"element,omitempty"`
	ID         string          `json:"id"`
	Version    int64           `json:"version"`
	Labels     []string        `json:"labels,omitempty"`
	Type       string          `json:"type,omitempty"`
	From       string          `json:"from,omitempty"`
	To         string          `json:"to,omitempty"`
	Properties json.RawMessage `json:"properties,omitempty"`
}

func (v value) element() string { return cmp.Or(v.Element, v.Kind) }

func (v value) record(properties Properties, subject string) (Record, error) {
	key := v.element() + ":" + v.ID
	text, err := v.encode(properties)
	if err != nil {
		return Record{}, fmt.Errorf("%w %.100q: %w", ErrInvalid, key, err)
	}
	return Record{[]byte(key), text, []Header{
		{"ce-specversion", []byte("1.0")},
		// The same delta gets the same id each time that it is published.
		{"ce-id", fmt.Appendf(nil, "%s@%d", key, v.Version)},
		{"ce-type", []byte("ankka.graph-delta.v1")},
		{"ce-subject", []byte(cmp.Or(subject, v.ID))},
		{"content-type", []byte("application/json")},
	}}, nil
}

func (v value) encode(properties Properties) ([]byte, error) {
	if err := v.check(); err != nil {
		return nil, err
	}
	if v.Kind != "tombstone" {
		text, err := values.Encode(properties, values.AsIntegers)
		if err != nil {
			return nil, err
		}
		v.Properties = json.RawMessage(text)
	}
	text, err := json.Marshal(v)
	if len(text) > mostValueBytes {
		return nil, errors.New("the value is over the limit of 16 MiB")
	}
	return text, err
}

func (v value) check() error {
	problems := []error{checkID("id", v.ID)}
	if v.Version < 0 {
		problems = append(problems, fmt.Errorf("version %d is negative", v.Version))
	}
	for _, label := range v.Labels {
		problems = append(problems, checkIdentifier("label", label))
	}
	if v.element() == "edge" {
		problems = append(problems, checkIdentifier("type", v.Type), checkID("from", v.From), checkID("to", v.To))
	}
	return cmp.Or(problems...)
}

func checkID(field, id string) error {
	if id == "" {
		return fmt.Errorf("%s is empty", field)
	}
	if !utf8.ValidString(id) {
		return fmt.Errorf("%s %w", field, values.ErrNotUnicode)
	}
	return nil
}

func checkIdentifier(field, name string) error {
	if !identifier.MatchString(name) {
		return fmt.Errorf("%s %q is not an identifier ([A-Za-z_][A-Za-z0-9_]*)", field, name)
	}
	return nil
}
