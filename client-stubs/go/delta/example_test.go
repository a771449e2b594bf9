package delta_test

import (
	"fmt"
	"log"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
)

func ExampleNode_Record() {
	record, err := delta.Node{ID: "cart:c1", Version: 4, Properties: delta.Properties{"lines": 2.0}, Subject: "c1"}.Record()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%s\n%s\n", record.Key, record.Value, record.Headers)
	// Output:
	// node:cart:c1
	// {"kind":"node","id":"cart:c1","version":4,"properties":{"lines":2}}
	// [{ce-specversion 1.0} {ce-id node:cart:c1@4} {ce-type ankka.graph-delta.v1} {ce-subject c1} {content-type application/json}]
}
