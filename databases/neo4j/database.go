package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/neo4j/neo4j-go-driver/v6/neo4j"
	"github.com/neo4j/neo4j-go-driver/v6/neo4j/auth"
	"github.com/neo4j/neo4j-go-driver/v6/neo4j/config"
	"github.com/neo4j/neo4j-go-driver/v6/neo4j/notifications"
)

const (
	// For a caller that sets no deadline. Without one, the driver waits on a frozen server for ever.
	defaultTimeout = time.Minute
	closeTimeout   = time.Second
)

type parameters = map[string]any

// in puts parameters under $in. The server plans a statement again for each size class of each
// parameter that is a list, but does not look inside a map.
func in(with parameters) parameters { return parameters{"in": with} }

// database runs Cypher. It never retries, because the sidecar does.
type database struct {
	driver     neo4j.Driver
	host, name string
	presented  atomic.Pointer[credentials] // What the driver last took.
}

// connect does no I/O, so the server need not be up.
func connect(s settings) (*database, error) {
	db := &database{host: s.uri.Host, name: s.database}
	var err error
	db.driver, err = neo4j.NewDriver(s.uri.String(), auth.BasicTokenManager(db.token), func(c *config.Config) {
		c.UserAgent = "graphsink-neo4j"
		c.DisableAutoCommitRetries = true
		c.TelemetryDisabled = true
		c.NotificationsMinSeverity = notifications.DisabledLevel
		c.TlsConfig = &tls.Config{RootCAs: s.roots, MinVersion: tls.VersionTLS12}
		c.ConnectionLivenessCheckTimeout = 5 * time.Second
		c.ReadBufferSize = 64 << 10
	})
	if err != nil {
		return nil, fmt.Errorf("NEO4J_URI: %w", err)
	}
	return db, nil
}

func (db *database) token(context.Context) (neo4j.AuthToken, error) {
	current, err := readCredentials()
	if err != nil {
		return neo4j.AuthToken{}, err
	}
	db.presented.Store(&current)
	if current.password == "" {
		return neo4j.NoAuth(), nil
	}
	return neo4j.BasicAuth(current.username, current.password, ""), nil
}

func (db *database) credentialsChanged() bool {
	current, err := readCredentials()
	presented := db.presented.Load()
	return err == nil && presented != nil && current != *presented
}

// withSession goes to a cluster's leader even to read, since a follower may be behind.
func (db *database) withSession(ctx context.Context, use func(neo4j.Session) error) error {
	session := db.driver.NewSession(ctx, neo4j.SessionConfig{DatabaseName: db.name, AccessMode: neo4j.AccessModeWrite})
	defer func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		defer cancel()
		_ = session.Close(closing) // It rolls back what is open, or else drops the connection.
	}()
	return use(session)
}

func deadlineOf(ctx context.Context) time.Time {
	if deadline, ok := ctx.Deadline(); ok {
		return deadline
	}
	return time.Now().Add(defaultTimeout)
}

// bounded gives ctx a deadline if it has none, and the server the same one, so that the locks of a
// writer that vanished are freed.
func bounded(ctx context.Context) (context.Context, context.CancelFunc, func(*neo4j.TransactionConfig)) {
	deadline := deadlineOf(ctx)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	return ctx, cancel, neo4j.WithTxTimeout(max(time.Until(deadline), time.Millisecond))
}

// runner runs a statement and gives its rows. The driver starts goroutines for each row that it
// reads, so a statement with many collects them into one.
type runner func(cypher string, with parameters) ([]list, error)

// alone runs each statement in a transaction of its own.
func (db *database) alone(ctx context.Context) runner {
	return func(cypher string, with parameters) (rows []list, err error) {
		ctx, cancel, timeout := bounded(ctx)
		defer cancel()
		err = db.withSession(ctx, func(session neo4j.Session) error {
			result, err := session.Run(ctx, cypher, with, timeout)
			if err == nil {
				rows, err = collect(ctx, result)
			}
			return err
		})
		return rows, err
	}
}

// transaction is an open one.
type transaction struct {
	// each passes a statement's rows to yield until that returns false.
	each func(cypher string, with parameters, yield func(list) bool) error
}

// run is a runner.
func (tx transaction) run(cypher string, with parameters) (rows []list, err error) {
	err = tx.each(cypher, with, func(row list) bool {
		rows = append(rows, row)
		return true
	})
	return rows, err
}

// transact commits if work returns nil.
func (db *database) transact(ctx context.Context, work func(transaction) error) error {
	ctx, cancel, timeout := bounded(ctx)
	defer cancel()
	return db.withSession(ctx, func(session neo4j.Session) error {
		tx, err := session.BeginTransaction(ctx, timeout)
		if err != nil {
			return err
		}
		err = work(transaction{func(cypher string, with parameters, yield func(list) bool) error {
			result, err := tx.Run(ctx, cypher, with)
			if err != nil {
				return err
			}
			for result.Next(ctx) {
				if !yield(result.Record().Values) {
					return nil
				}
			}
			return result.Err()
		}})
		if err != nil {
			return err
		}
		return tx.Commit(ctx)
	})
}

// stream passes rows to yield until that returns false, all within one transaction. The time limit
// is on each wait for a row.
func (db *database) stream(ctx context.Context, cypher string, with parameters, yield func(row list, last bool) bool) error {
	// The driver heeds a context only if it has a deadline.
	ctx, cancel := context.WithDeadline(ctx, time.Now().AddDate(1, 0, 0))
	defer cancel()
	silence := time.AfterFunc(defaultTimeout, cancel)
	defer silence.Stop()
	return db.withSession(ctx, func(session neo4j.Session) error {
		tx, err := session.BeginTransaction(ctx)
		if err != nil {
			return err
		}
		result, err := tx.Run(ctx, cypher, with)
		if err != nil {
			return err
		}
		for more := result.Next(ctx); more; {
			row := result.Record().Values
			more = result.Next(ctx)
			if !silence.Stop() {
				break
			}
			if !yield(row, !more) {
				return nil
			}
			silence.Reset(defaultTimeout)
		}
		if !silence.Stop() {
			return fmt.Errorf("no answer from Neo4j at %s for %v", db.host, defaultTimeout)
		}
		return result.Err()
	})
}

func collect(ctx context.Context, result neo4j.Result) (rows []list, err error) {
	for result.Next(ctx) {
		rows = append(rows, result.Record().Values)
	}
	return rows, result.Err()
}

// list is a row or a Cypher list. Other writers can leave anything in the database, so an item of
// another type reads as the zero value.
type list []any

func item[T any](l list, i int) T {
	value, _ := l[i].(T)
	return value
}

func (l list) integer(i int) int64 { return item[int64](l, i) }
func (l list) text(i int) string   { return item[string](l, i) }

func (l list) texts(i int) []string {
	var texts []string
	for _, value := range item[[]any](l, i) {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func (l list) lists(i int) []list {
	values := item[[]any](l, i)
	lists := make([]list, len(values))
	for j := range values {
		lists[j] = item[[]any](values, j)
	}
	return lists
}
