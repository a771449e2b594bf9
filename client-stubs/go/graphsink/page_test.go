package graphsink

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

func TestTextsSurviveRewritesInBoundedMemory(t *testing.T) {
	const items = pageItems + pageItems/2
	random := rand.New(rand.NewPCG(1, 2))
	var texts table[struct{}]
	want := map[ref]string{}
	for r := ref(1); r <= items; r++ {
		texts.add(uint32(r), fmt.Sprint(r), "", struct{}{})
	}
	for _, longest := range []int{10, 3000, 100, 1, 500} {
		for step := range 10 * items {
			r := ref(1 + step%items)
			want[r] = strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(longest))
			texts.write(r, fmt.Sprint(r), want[r])
		}
		needed, held := 0, 0
		for r, properties := range want {
			check.Equal(t, texts.id(r), fmt.Sprint(r))
			check.Equal(t, string(texts.properties(r)), properties)
			needed += room(uint32(len(texts.id(r)) + len(properties)))
		}
		for _, p := range texts.pages {
			held += cap(p.text)
		}
		check.Equal(t, held <= 4*needed, true)
	}
}
