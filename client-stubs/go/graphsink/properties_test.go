package graphsink_test

import (
	"encoding/json"
	"maps"
	"math"
	"testing"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

func TestPropertiesAreTypedExactly(t *testing.T) {
	text := graphsink.Properties(` { "i" : 9007199254740993 , "least":-9223372036854775808,"f":1.0,"e":1E-400,"b":false,
		"s\u0000":"a\"\\\ud83d\udce6é", "is":[ 1 , 2 ],"fs":[1e-1,2.5],"bs":[true],"ss":["],",""] } `)
	want := map[string]any{
		"i": int64(9007199254740993), "least": int64(math.MinInt64), "f": 1.0, "e": 0.0, "b": false, "s\x00": `a"\📦é`,
		"is": []int64{1, 2}, "fs": []float64{0.1, 2.5}, "bs": []bool{true}, "ss": []string{"],", ""},
	}
	check.Equal(t, check.Must(text.Map()), want)
	check.Equal(t, maps.Collect(text.All()), want)
	check.Equal(t, check.Must(check.Must(graphsink.EncodeProperties(want)).Map()), want)
	integers, _ := graphsink.Property[[]int64](text, "is")
	check.Equal(t, integers, []int64{1, 2})
	_, ok := graphsink.Property[float64](text, "i")
	check.Equal(t, ok, false)
	check.Equal(t, string(check.Must(json.Marshal([]graphsink.Properties{"", `{"a":1}`}))), `[{},{"a":1}]`)
}

func TestMalformedPropertiesAreAnError(t *testing.T) {
	texts := []string{`{"a":null}`, `{"a":{}}`, `{"a":[]}`, `{"a":[1,"b"]}`, `[]`}
	const whole = `{"a\n":[1.5],"b":true}`
	for end := 1; end < len(whole); end++ {
		texts = append(texts, whole[:end])
	}
	for _, text := range texts {
		_, err := graphsink.Properties(text).Map()
		check.Contains(t, err, "not a flat JSON object")
	}
}
