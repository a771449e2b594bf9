// Package check has the tests' assertions.
package check

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// Must panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Equal ends the test unless the two are deeply equal.
func Equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %+v\nwant %+v", got, want)
	}
}

// Contains ends the test unless the text is in got as it prints.
func Contains(t *testing.T, got any, text string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), text) {
		t.Fatalf("%q is not in: %v", text, got)
	}
}
