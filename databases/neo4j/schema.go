package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/neo4j/neo4j-go-driver/v6/neo4j"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

// The layout's names. Statements spell them out.
const (
	elementLabel    = "Element"
	checkpointLabel = "GraphsinkCheckpoint"
	ledgerLabel     = "GraphsinkLedger"
	idProperty      = "id"
	versionProperty = "_version"
	deletedProperty = "_deleted"
	// Marks a node whose delta has the label Element, so that it reads back whole. No delta can have
	// this one.
	ownElementLabel = "Element (own)"
)

const (
	createConstraint = "CREATE CONSTRAINT element_id IF NOT EXISTS FOR (n:Element) REQUIRE n.id IS UNIQUE"
	// Any name will do, and so will a node key.
	findConstraint = `
SHOW CONSTRAINTS YIELD entityType, labelsOrTypes, properties, ownedIndex
WHERE entityType = 'NODE' AND labelsOrTypes = ['Element'] AND properties = ['id'] AND ownedIndex IS NOT NULL`

	greetingTimeout = 3 * time.Second
	// The constraint's index is filled from the nodes that are there.
	constraintTimeout = time.Hour
)

var (
	errNoConstraint = errors.New("refusing to open without the uniqueness constraint element_id on :Element(id)")
	errTooOld       = errors.New("this store needs Neo4j 5.26 or later")
	identifier      = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// quoted is the only way for a label or type into a statement's text.
func quoted(name string) (string, bool) {
	if len(name) > mostNameLength || !identifier.MatchString(name) {
		return "", false
	}
	return "`" + name + "`", true
}

// storedLabels gives, sorted, those that a node with a delta's labels has beside Element.
func storedLabels(labels []string) []string { return renamed(labels, elementLabel, ownElementLabel) }

// deltaLabels gives, sorted, the labels of the delta that left a node with these.
func deltaLabels(stored []string) []string {
	own := slices.DeleteFunc(stored, func(label string) bool { return label == elementLabel })
	return renamed(own, ownElementLabel, elementLabel)
}

func renamed(labels []string, from, to string) []string {
	labels = slices.Clone(labels)
	if i := slices.Index(labels, from); i >= 0 {
		labels[i] = to
	}
	slices.Sort(labels)
	return labels
}

// storedVersion takes an element that another writer left with no version as older than any delta.
func storedVersion(value any) int64 {
	if version, ok := value.(int64); ok {
		return version
	}
	return graphsink.PlaceholderVersion
}

// setUp checks the server and makes the constraint.
func setUp(ctx context.Context, db *database) error {
	greeting, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	server, err := db.driver.GetServerInfo(greeting)
	if neo4j.IsUsageError(err) { // The driver's settings need a protocol that the server lacks.
		return fmt.Errorf("the server is too old, and %w (%w)", errTooOld, err)
	}
	if err != nil {
		return err
	}
	if err := checkVersion(server.Agent()); err != nil {
		return err
	}
	// Look first, so that a user who may not change the schema can use one that is right.
	if err := checkConstraint(db.alone(ctx)); !errors.Is(err, errNoConstraint) {
		return err
	}
	creating, cancel := context.WithTimeout(ctx, constraintTimeout)
	defer cancel()
	_, failure := db.alone(creating)(createConstraint, nil)
	// Another store may have made it meanwhile, and IF NOT EXISTS is content with the name alone.
	if err := checkConstraint(db.alone(ctx)); !errors.Is(err, errNoConstraint) {
		return err
	}
	if failure == nil {
		return fmt.Errorf("%w: another constraint has that name; drop it", errNoConstraint)
	}
	if answer := serverError(failure); answer.Code != "" && !answer.IsRetriable() {
		return fmt.Errorf("%w: %s; once that is put right, the store runs: %s", errNoConstraint, answer.Msg, createConstraint)
	}
	return failure
}

func checkConstraint(run runner) error {
	found, err := run(findConstraint, nil)
	if err == nil && len(found) == 0 {
		return errNoConstraint
	}
	return err
}

// checkVersion takes an agent such as Neo4j/5.26.0, Neo4j/5.27-aura or Neo4j/2025.01.0.
func checkVersion(agent string) error {
	var major, minor int
	if _, err := fmt.Sscanf(agent, "Neo4j/%d.%d", &major, &minor); err != nil || major < 5 || major == 5 && minor < 26 {
		return fmt.Errorf("the server is %q, and %w", agent, errTooOld)
	}
	return nil
}
