package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v6/neo4j"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

var errDeletedMeanwhile = errors.New("an element was deleted while the batch was applied")

// serverError gives what the server answered, which is empty if it did not.
func serverError(err error) neo4j.Neo4jError {
	if answer, ok := errors.AsType[*neo4j.Neo4jError](err); ok {
		return *answer
	}
	return neo4j.Neo4jError{}
}

func isRefusedLogin(err error) bool {
	code := serverError(err).Code
	return code == "Neo.ClientError.Security.Unauthorized" || code == "Neo.ClientError.Security.AuthenticationRateLimit"
}

// isRefusedWrite is about a read-only database or user.
func isRefusedWrite(err error) bool {
	code := serverError(err).Code
	return code == "Neo.ClientError.Security.Forbidden" || strings.Contains(code, "OnReadOnly")
}

func isTimeout(err error) bool {
	// Some of the driver's errors keep only the text of their cause.
	return err != nil && strings.Contains(err.Error(), context.DeadlineExceeded.Error()) ||
		strings.Contains(serverError(err).Code, "TransactionTimedOut") ||
		strings.HasSuffix(serverError(err).Code, ".LockClientStopped")
}

// isConflict is about another writer, such as a person who is deleting the graph.
func isConflict(err error) bool {
	switch answer := serverError(err); answer.Code {
	case "Neo.TransientError.Transaction.DeadlockDetected", "Neo.TransientError.Transaction.Outdated",
		"Neo.ClientError.Statement.EntityNotFound":
		return true
	case "Neo.ClientError.Schema.ConstraintValidationFailed":
		return strings.Contains(answer.Msg, "label `Element` and property `id`")
	}
	return errors.Is(err, errDeletedMeanwhile) || errors.Is(err, errNoLedger)
}

// classify tells the sidecar what to do about a batch's failure. What it leaves as it is counts as
// an outage if Status fails too.
func classify(err error, rows *rows) error {
	switch answer := serverError(err); {
	case isConflict(err):
		return fmt.Errorf("%w: %w", graphsink.ErrConflict, err)
	// An index of the user's own. This has no code but the one for any failure of the database.
	case strings.Contains(answer.Msg, "too large to index"):
		return graphsink.Rejectf("%s: %s", rows, answer.Msg)
	}
	return err
}

// explain words an outage for the status. The words stay the same while it lasts, so that it is
// logged once.
func (db *database) explain(err error) error {
	switch code := serverError(err).Code; {
	case isRefusedLogin(err):
		return fmt.Errorf("authentication failed: Neo4j at %s refuses the user name or password; check NEO4J_USERNAME and NEO4J_PASSWORD or their files, where spaces around a password count", db.host)
	case code == "Neo.ClientError.Database.DatabaseNotFound":
		return fmt.Errorf("there is no database %q in Neo4j at %s; check NEO4J_DATABASE", db.name, db.host)
	case isTimeout(err):
		return fmt.Errorf("no answer in time from Neo4j at %s", db.host)
	}
	line := strings.Join(strings.Fields(localAddress.ReplaceAllString(err.Error(), "")), " ")
	return fmt.Errorf("cannot use Neo4j at %s: %s", db.host, line)
}

// A socket's error gives its own end, whose port differs each time.
var localAddress = regexp.MustCompile(`\S+:\d+->`)
