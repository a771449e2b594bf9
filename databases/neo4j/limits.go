package main

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

const (
	// The longest key of an index. It holds for edges too, since their ids may come to be indexed.
	mostIDBytes = 8164
	// Of a label, type or property name, in UTF-16 code units. 5.26 takes more, but its successors
	// do not.
	mostNameLength = 16383
	// Of one element's labels, and of its properties. Each new name costs the server a transaction,
	// and it searches an element's properties one by one, so many more would stall every writer.
	mostNames = 10_000
)

func checkID(field, id string) error {
	if len(id) > mostIDBytes {
		return fmt.Errorf("its %q is too long: %d bytes, and Neo4j can index %d at most", field, len(id), mostIDBytes)
	}
	return nil
}

func checkName(kind, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("it has an empty %s, which Neo4j cannot hold", kind)
	case strings.IndexByte(name, 0) >= 0:
		return fmt.Errorf("the %s %s has a NUL, which Neo4j cannot hold in a name", kind, excerpt(name))
	case len(name) > mostNameLength && len(utf16.Encode([]rune(name))) > mostNameLength:
		return fmt.Errorf("the %s %s is too long: the most is %d characters", kind, excerpt(name), mostNameLength)
	}
	return nil
}

func checkLabels(labels []string) error {
	if len(labels) > mostNames {
		return fmt.Errorf("it has %d labels, and the most is %d", len(labels), mostNames)
	}
	for _, label := range labels {
		if label == checkpointLabel || label == ledgerLabel {
			return fmt.Errorf("the label %q is reserved for the store's own use in Neo4j", label)
		}
		if err := checkName("label", label); err != nil {
			return err
		}
	}
	return nil
}

func checkProperties(properties parameters) error {
	if len(properties) > mostNames {
		return fmt.Errorf("it has %d properties, and the most is %d", len(properties), mostNames)
	}
	for name := range properties {
		if err := checkName("property name", name); err != nil {
			return err
		}
	}
	return nil
}

// excerpt quotes a user's text for a message.
func excerpt(text string) string {
	const mostBytes = 200
	if len(text) > mostBytes {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(text[:mostBytes], ""))
	}
	return fmt.Sprintf("%q", text)
}
