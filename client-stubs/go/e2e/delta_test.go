package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

func withValue(value any) delta.Node {
	return delta.Node{ID: "a", Properties: delta.Properties{"p": value}}
}

// validate gives the sidecar's verdict on JSON Lines.
func validate(t *testing.T, lines []byte) (string, error) {
	command := sidecar(t, "validate", "-")
	command.Stdin = bytes.NewReader(lines)
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestTheSidecarAcceptsWhatIsBuilt(t *testing.T) {
	deltas := []delta.Delta{
		delta.Node{ID: "\x00\"📦\u2028<", Version: math.MaxInt64, Labels: []string{"_a1", "B"}, Properties: delta.Properties{"": 1}},
		delta.Edge{ID: "e", Type: "T", From: "a", To: "b"},
		delta.NodeTombstone{ID: "a"},
		delta.EdgeTombstone{ID: "e", Type: "T", From: "a", To: "b"},
	}
	for _, value := range []any{
		"", true, int8(-1), uint64(math.MaxInt64), math.MinInt64, -0x1p63, 0x1p62, math.Copysign(0, -1), 5e-324, 1e15 + 0.5,
		float32(0.1), float32(1<<22 + 0.5),
		[]float64{1, 2},
		[]any{1, 2.0},
		[]float64{1.5, 1e-9},
		[1]string{"x"},
	} {
		deltas = append(deltas, withValue(value))
	}
	var lines []byte
	for _, d := range deltas {
		record := check.Must(d.Record())
		line := check.Must(json.Marshal(map[string]string{"key": string(record.Key), "value": string(record.Value)}))
		lines = append(append(lines, line...), '\n')
	}
	output, err := validate(t, lines)
	if err != nil {
		t.Fatal(output)
	}
	check.Contains(t, output, fmt.Sprint(len(deltas)))
}

func TestTheBuilderRefusesWhatTheSidecarWould(t *testing.T) {
	for _, c := range []struct {
		value       any
		json, cause string
	}{
		{math.NaN(), "NaN", "NaN"},
		{math.Inf(-1), "-1e999", "-Inf"},
		{0x1p63, "9223372036854775808.0", "64 bits"},
		{uint64(1 << 63), "9223372036854775808", "64 bits"},
		{[]float64{1.5, 2}, "[1.5,2.0]", "mixes floats and integers"},
		{[]any{"a", true}, `["a",true]`, "mixes strings and booleans"},
		{[]int{}, "[]", "empty array"},
		{[][]int{{1}}, "[[1]]", "is a []int"},
		{nil, "null", "is nil"},
		{map[string]int{}, "{}", "is a map"},
		{"\xed\xa0\x80", `"\ud800"`, "UTF-8"},
	} {
		_, err := withValue(c.value).Record()
		check.Contains(t, err, `"node:a": property "p"`)
		check.Contains(t, err, c.cause)
		output, err := validate(t, fmt.Appendf(nil, `{"kind":"node","id":"a","version":0,"properties":{"p":%s}}`+"\n", c.json))
		if err == nil {
			t.Errorf("the sidecar accepts %s: %s", c.json, output)
		}
	}
	for cause, d := range map[string]delta.Delta{
		"id is empty":     delta.Node{},
		"negative":        delta.NodeTombstone{ID: "a", Version: -1},
		`label "A\n"`:     delta.Node{ID: "a", Labels: []string{"A\n"}},
		`type "1"`:        delta.Edge{ID: "e", Type: "1", From: "a", To: "b"},
		"to is not valid": delta.EdgeTombstone{ID: "e", Type: "T", From: "a", To: "\xff"},
		"reserved":        delta.Node{ID: "a", Properties: delta.Properties{"_version": 1}},
		"bytes":           withValue([]byte("x")),
		"json.Number":     withValue(json.Number("1")),
		"16 MiB":          withValue(strings.Repeat("x", 16<<20)),
	} {
		_, err := d.Record()
		check.Equal(t, errors.Is(err, delta.ErrInvalid), true)
		check.Contains(t, err, cause)
	}
}
