package graphsink_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
	"graphsink.example/graphsink.git/client-stubs/go/storetest"
)

func link(from, kind, to string) delta.Edge {
	return delta.Edge{ID: from + to, Type: kind, From: from, To: to}
}

func graphOf(t *testing.T, deltas ...delta.Delta) (*graphsink.Graph, *storetest.Feed) {
	graph := graphsink.NewGraph()
	feed := storetest.NewFeed(graph)
	check.Must(feed.Apply(t.Context(), deltas...))
	return graph, feed
}

func TestGraphKeepsTheRules(t *testing.T) {
	graph, feed := graphOf(t, link("a", "T", "b"))
	key := graphsink.EdgeKey{ID: "ab", Type: "T", From: "a", To: "b"}
	node, _ := graph.Node("a")
	check.Equal(t, node, graphsink.NodeState{ID: "a", Version: -1, Properties: "{}"})

	check.Must(feed.Apply(t.Context(), delta.Node{ID: "a", Labels: []string{"A"}, Properties: delta.Properties{"n": 1}}))
	check.Equal(t, check.Must(feed.Apply(t.Context(), delta.Node{ID: "c"}, delta.Node{ID: "a"}, link("a", "T", "b"))), []int{1, 2})
	check.Equal(t, slices.Collect(graph.Nodes("A")), []graphsink.NodeState{{ID: "a", Labels: []string{"A"}, Properties: `{"n":1}`}})

	check.Must(feed.Apply(t.Context(), delta.NodeTombstone{ID: "a", Version: 5}))
	check.Equal(t, check.Must(feed.Apply(t.Context(), delta.Node{ID: "a", Version: 4})), []int{0})
	_, nodeShows := graph.Node("a")
	_, edgeShows := graph.Edge(key)
	check.Equal(t, nodeShows || edgeShows, false)
	query := graphsink.GetQuery{NodeIDs: []string{"a"}, Edges: []graphsink.EdgeKey{{ID: "ab"}}, IncludeDeleted: true}
	check.Equal(t, check.Must(graph.Get(t.Context(), query)), graphsink.Elements{
		Nodes: []graphsink.NodeState{{ID: "a", Version: 5, Deleted: true, Properties: "{}"}},
		Edges: []graphsink.EdgeState{{EdgeKey: key, Properties: "{}"}},
	})

	check.Must(feed.Apply(t.Context(), delta.Node{ID: "a", Version: 6}, link("a", "U", "b")))
	_, edgeShows = graph.Edge(key)
	check.Equal(t, edgeShows, true)
	check.Equal(t, len(slices.Collect(graph.Edges())), 2)
	check.Equal(t, len(slices.Collect(graph.Edges("U"))), 1)
}

func TestEdgesThatShareAnIDKeepTheirOwnVersions(t *testing.T) {
	edge := func(version int64, kind, to string) delta.Edge {
		return delta.Edge{ID: "e", Version: version, Type: kind, From: "a", To: to}
	}
	graph, feed := graphOf(t, edge(5, "T", "b"), edge(1, "T", "c"), edge(1, "T", "d"), link("a", "T", "c"))
	check.Must(feed.Apply(t.Context(), edge(4, "T", "b"), edge(2, "T", "c"), edge(3, "U", "b"), delta.NodeTombstone{ID: "d"}))
	query := graphsink.GetQuery{Edges: []graphsink.EdgeKey{{ID: "e"}, {ID: "e"}, {ID: "absent"}, {ID: "e", Type: "U", From: "a", To: "b"}}}
	var found []string
	for _, e := range check.Must(graph.Get(t.Context(), query)).Edges {
		found = append(found, fmt.Sprint(e.Type, e.To, e.Version))
	}
	check.Equal(t, found, []string{"Tb5", "Tc2", "Ub3", "Ub3"})
}

func TestNeighborsInProcessAndServed(t *testing.T) {
	graph, _ := graphOf(t, link("a", "T", "b"), link("b", "T", "c"), link("d", "U", "a"), link("a", "T", "a"),
		link("a", "T", "x"), delta.NodeTombstone{ID: "x"})
	client := check.Must(graphsink.NewClient(serve(t, graph).Address()))
	defer client.Close()
	for _, reader := range []graphsink.Reader{graph, client} {
		for want, query := range map[string]graphsink.NeighborsQuery{
			"[b d] 3 false":   {},
			"[d] 2 false":     {Direction: graphsink.In},
			"[b c] 3 false":   {Types: []string{"T"}, Depth: 9},
			"[b x] 3 false":   {Direction: graphsink.Out, IncludeDeleted: true},
			"[b d] 3 true":    {Depth: 2, Limit: 3},
			"[b c d] 4 false": {Depth: 2, Limit: 4},
		} {
			query.NodeID = "a"
			found := check.Must(reader.Neighbors(t.Context(), query))
			var ids []string
			for _, node := range found.Nodes {
				ids = append(ids, node.ID)
			}
			slices.Sort(ids)
			check.Equal(t, fmt.Sprint(ids, len(found.Edges), found.Truncated), want)
		}
		_, err := reader.Neighbors(t.Context(), graphsink.NeighborsQuery{NodeID: "x"})
		check.Equal(t, errors.Is(err, graphsink.ErrNotFound), true)
		_, err = reader.Neighbors(t.Context(), graphsink.NeighborsQuery{NodeID: "a", Depth: -1})
		check.Equal(t, errors.Is(err, graphsink.ErrRejected), true)
	}
}

func TestAStoreWithNoReaderIsUnsupported(t *testing.T) {
	client := check.Must(graphsink.NewClient(serve(t, gate{}).Address()))
	defer client.Close()
	_, err := client.Get(t.Context(), graphsink.GetQuery{})
	check.Equal(t, errors.Is(err, errors.ErrUnsupported), true)
}

func TestScansArePagedNearOneMebibyte(t *testing.T) {
	var deltas []delta.Delta
	for i := range 25 {
		deltas = append(deltas, delta.Node{ID: fmt.Sprint(i), Properties: delta.Properties{"s": strings.Repeat("x", 100_000)}})
	}
	graph, _ := graphOf(t, deltas...)
	stream := check.Must(pb.NewGraphReaderClient(serve(t, graph).conn).Scan(t.Context(), &pb.ScanRequest{}))
	for _, want := range []int{10, 10, 5} {
		check.Equal(t, len(check.Must(stream.Recv()).Nodes), want)
	}
}

func TestAScanGivesEachElementOnceWhileAHubGrows(t *testing.T) {
	const spokes = 5000
	spokesFrom := func(first int) (deltas []delta.Delta) {
		for i := range spokes {
			deltas = append(deltas, link("hub", "T", fmt.Sprint(first+i)))
		}
		return deltas
	}
	graph, feed := graphOf(t, spokesFrom(0)...)
	var writer sync.WaitGroup
	seen := map[string]int{}
	for edge := range graph.Edges() {
		if len(seen) == 0 {
			check.Must(feed.Apply(t.Context(), spokesFrom(spokes)...)) // It would deadlock under a lock.
			writer.Go(func() { check.Must(feed.Apply(t.Context(), spokesFrom(2*spokes)...)) })
		}
		seen[edge.To]++
	}
	writer.Wait()
	for i := range spokes {
		check.Equal(t, seen[fmt.Sprint(i)], 1)
	}
	check.Equal(t, *check.Must(graph.Status(t.Context())).Counts, graphsink.Counts{Nodes: 3*spokes + 1, Edges: 3 * spokes})
}
