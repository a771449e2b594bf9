// Package values converts between Go values and the JSON text of an element's properties.
package values

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// WholeFloats says how a float with no fraction is written.
type WholeFloats bool

const (
	// AsIntegers is for a delta, where the contract makes 2.0 an integer.
	AsIntegers WholeFloats = true
	// AsFloats is for a value that a store holds, whose type is already decided.
	AsFloats WholeFloats = false
)

const allowed = "; a property is a string, boolean, number or non-empty array of one of those"

// ErrNotUnicode is what a lone surrogate amounts to in Go.
var ErrNotUnicode = errors.New("is not valid UTF-8")

// Encode writes properties as one JSON object with sorted names, or names the rule that one breaks.
func Encode(properties map[string]any, whole WholeFloats) (string, error) {
	members := make([]string, 0, len(properties))
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		member, err := encodeMember(name, properties[name], whole)
		if err != nil {
			return "", fmt.Errorf("property %q %w", name, err)
		}
		members = append(members, member)
	}
	return "{" + strings.Join(members, ",") + "}", nil
}

func encodeMember(name string, value any, whole WholeFloats) (string, error) {
	if name == "id" || name == "_version" || name == "_deleted" {
		return "", errors.New("is reserved")
	}
	key, err := quote(name)
	if err != nil {
		return "", err
	}
	var text string
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice || v.Kind() == reflect.Array {
		text, err = encodeArray(v, whole)
	} else {
		text, _, err = encodeScalar(value, whole)
	}
	return key + ":" + text, err
}

func encodeArray(array reflect.Value, whole WholeFloats) (string, error) {
	if array.Type().Elem().Kind() == reflect.Uint8 {
		return "", errors.New("is bytes; encode them as a string")
	}
	if array.Len() == 0 {
		return "", errors.New("is an empty array" + allowed)
	}
	items := make([]string, array.Len())
	var first string
	for i := range items {
		text, kind, err := encodeScalar(array.Index(i).Interface(), whole)
		switch {
		case err != nil:
			return "", fmt.Errorf("has an item that %w", err)
		case i == 0:
			first = kind
		case kind != first:
			return "", fmt.Errorf("is an array that mixes %s and %s (%s and %s)", first, kind, items[0], text)
		}
		items[i] = text
	}
	return "[" + strings.Join(items, ",") + "]", nil
}

func encodeScalar(value any, whole WholeFloats) (text, kind string, err error) {
	if _, ok := value.(json.Number); ok { // It would pass for a string.
		return "", "", errors.New("is a json.Number; convert it to an integer or a float")
	}
	switch v := reflect.ValueOf(value); {
	case value == nil:
		return "", "", errors.New("is nil" + allowed)
	case v.Kind() == reflect.String:
		text, err = quote(v.String())
		return text, "strings", err
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool()), "booleans", nil
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), "integers", nil
	case v.CanUint() && v.Uint() > math.MaxInt64:
		return "", "", errTooLarge(value)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), "integers", nil
	case v.CanFloat():
		return encodeFloat(v.Float(), v.Type().Bits(), whole)
	}
	return "", "", fmt.Errorf("is a %T%s", value, allowed)
}

func encodeFloat(f float64, bits int, whole WholeFloats) (text, kind string, err error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return "", "", fmt.Errorf("is %v, which JSON cannot hold", f)
	}
	if whole == AsIntegers && f == math.Trunc(f) {
		if f < -(1<<63) || f >= 1<<63 {
			return "", "", errTooLarge(f)
		}
		return strconv.FormatInt(int64(f), 10), "integers", nil
	}
	text = strconv.FormatFloat(f, 'g', -1, bits)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text, "floats", nil
}

func errTooLarge(number any) error {
	return fmt.Errorf("is a whole number that does not fit 64 bits: %v", number)
}

func quote(text string) (string, error) {
	if !utf8.ValidString(text) { // encoding/json would change it without a word.
		return "", ErrNotUnicode
	}
	quoted, err := json.Marshal(text)
	return string(quoted), err
}
