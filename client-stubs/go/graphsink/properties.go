package graphsink

import (
	"iter"

	"graphsink.example/graphsink.git/client-stubs/go/internal/values"
)

// Properties is an element's properties as one JSON object, which is parsed only when asked. A
// value is a string, bool, int64 or float64, or a non-empty slice of one of those, such as []int64.
type Properties string

// NoProperties is what a tombstone or a placeholder has.
const NoProperties Properties = "{}"

// EncodeProperties is for a [Reader] whose database gives typed values. A float stays a float.
func EncodeProperties(properties map[string]any) (Properties, error) {
	text, err := values.Encode(properties, values.AsFloats)
	return Properties(text), err
}

// JSON gives the text, for a database that takes it as it is.
func (p Properties) JSON() string {
	if p == "" {
		return string(NoProperties)
	}
	return string(p)
}

// MarshalJSON writes the object, and not a string that holds it.
func (p Properties) MarshalJSON() ([]byte, error) { return []byte(p.JSON()), nil }

// Map parses the text into a new map. It never fails on a [Batch]'s rows.
func (p Properties) Map() (map[string]any, error) {
	properties := map[string]any{}
	err := values.Decode(string(p), func(name string, value any) bool {
		properties[name] = value
		return true
	})
	return properties, err
}

// All gives each name and value without making a map. It stops at text that Map would fail on.
func (p Properties) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) { _ = values.Decode(string(p), yield) }
}

// Value is the types that a property can have.
type Value interface {
	string | bool | int64 | float64 | []string | []bool | []int64 | []float64
}

// Property gives one value, and false if it is absent or has another type. A whole number is an
// int64, even if it was published as 2.0.
func Property[T Value](p Properties, name string) (value T, ok bool) {
	for found, untyped := range p.All() {
		if found == name {
			value, ok = untyped.(T)
			break
		}
	}
	return value, ok
}
