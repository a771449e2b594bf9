// Command graphsink-neo4j is a graphsink store for Neo4j 5.26 and later. See docs/neo4j.md.
package main

import (
	"context"
	"fmt"
	"os"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

const usage = `Usage: graphsink run ... -- graphsink-neo4j

Writes graph deltas to Neo4j 5.26 or later. It takes no arguments, only variables:

  NEO4J_URI        Such as bolt://HOST:7687 or neo4j+s://HOST
  NEO4J_USERNAME   neo4j by default
  NEO4J_PASSWORD   Leave it unset for a server with no authentication
  NEO4J_DATABASE   neo4j by default
  NEO4J_CA_FILE    PEM certificates to trust in place of the system's
  GRAPHSINK_STORE  Where to serve, unix:PATH or HOST:PORT; graphsink run sets it

Each of the first four can be read from a file, named by NEO4J_PASSWORD_FILE and so on.
`

// Large batches share the cost of a commit and merge more updates. A full one of small elements
// takes about 160 MB of the server's heap.
const (
	batchRows  = 50_000
	batchBytes = 8 << 20
)

// One batch is decoded while the other is written.
const calls = 2

func main() {
	switch {
	case len(os.Args) == 1:
		if err := serve(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, "graphsink-neo4j:", err)
			os.Exit(1)
		}
	case os.Args[1] == "--help" || os.Args[1] == "-h":
		fmt.Print(usage)
	default:
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
}

func serve(ctx context.Context) error {
	settings, err := readSettings()
	if err != nil {
		return err
	}
	db, err := connect(settings)
	if err != nil {
		return err
	}
	return graphsink.Serve(ctx, newStore(db), graphsink.WithName("neo4j"), graphsink.WithShared(),
		graphsink.WithMaxConcurrentCalls(calls), graphsink.WithBatchRows(batchRows), graphsink.WithBatchBytes(batchBytes))
}
