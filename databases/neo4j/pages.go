package main

import (
	"context"
	"errors"
	"iter"
)

const (
	// Writers wait while a page is read, and a query waits for a batch before each page.
	firstPageRows, mostPageRows = 1024, 10_000
	mostPageBytes               = 32 << 20
	// Each takes two of the driver's 100 connections, and batches and Status need theirs.
	mostQueries = 32
)

// reading turns rows of internal ids, $in.refs, into values.
type reading[T any] struct {
	cypher  string // Its last column is the place in $in.refs.
	deleted bool
	convert func(list) (T, error)
}

// read gives what a statement finds. An error is the last thing that it gives.
//
// Neo4j shows a commit piece by piece, so a plain read could mix two versions of an element. So the
// statement finds only internal ids, and pages of those are read between commits. Its transaction
// stays open meanwhile, which keeps the ids from being reused.
func read[T any](ctx context.Context, s *store, find string, with parameters, how reading[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		p := pager[T]{how: how, yield: yield, size: firstPageRows}
		if err := p.run(ctx, s, find, with); err != nil && !p.stopped {
			var none T
			yield(none, s.queryFailure(ctx, err))
		}
	}
}

type pager[T any] struct {
	how     reading[T]
	yield   func(T, error) bool
	stopped bool  // By yield.
	refs    []any // Found, and not yet read.
	size    int   // Of the next page, in rows.
}

func (p *pager[T]) run(ctx context.Context, s *store, find string, with parameters) error {
	select {
	case s.queries <- struct{}{}:
		defer func() { <-s.queries }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.gate.pass(ctx); err != nil {
		return err
	}
	var pageErr error
	err := s.db.stream(ctx, find, with, func(ref list, last bool) bool {
		p.refs = append(p.refs, []any(ref))
		for len(p.refs) >= p.size || last && len(p.refs) > 0 {
			if pageErr = p.readPage(ctx, s); pageErr != nil || p.stopped {
				return false
			}
		}
		return true
	})
	return firstError(pageErr, err)
}

// readPage yields only once the lock is free again, since the caller may be slow.
func (p *pager[T]) readPage(ctx context.Context, s *store) error {
	var rows []list
	taken, bytes := min(p.size, len(p.refs)), 1
	with := parameters{"in": parameters{"refs": p.refs[:taken]}, "deleted": p.how.deleted}
	err := s.betweenCommits(ctx, func(tx transaction, saved progress) error {
		return tx.each(p.how.cypher+saved.sizeName(), with, func(row list) bool {
			rows, bytes = append(rows, row), bytes+roughBytes([]any(row))
			if bytes > mostPageBytes {
				taken = int(row.integer(len(row)-1)) + 1
			}
			return bytes <= mostPageBytes
		})
	})
	if err != nil {
		return err
	}
	p.refs, p.size = p.refs[taken:], min(1+taken*(mostPageBytes/2)/bytes, mostPageRows)
	for _, row := range rows {
		if value, err := p.how.convert(row); !p.yield(value, err) || err != nil {
			p.stopped = true
			break
		}
	}
	return nil
}

func roughBytes(value any) int {
	bytes := 16
	switch value := value.(type) {
	case string:
		bytes += len(value)
	case []any:
		for _, item := range value {
			bytes += roughBytes(item)
		}
	case parameters:
		for name, item := range value {
			bytes += len(name) + roughBytes(item)
		}
	}
	return bytes
}

// betweenCommits runs work under the ledger's lock. It goes without if no store has written yet, or
// if this one may not.
func (s *store) betweenCommits(ctx context.Context, work func(transaction, progress) error) error {
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout) // A reader that freezes must let go.
	defer cancel()
	err := s.underLock(ctx, work)
	if !errors.Is(err, errNoLedger) && !isRefusedWrite(err) {
		return err
	}
	return s.db.transact(ctx, func(tx transaction) error {
		seen, _, err := peek(tx.run)
		if err != nil {
			return err
		}
		return work(tx, seen)
	})
}

func (s *store) awaitCommit(ctx context.Context) error {
	if err := s.gate.pass(ctx); err != nil {
		return err
	}
	return s.betweenCommits(ctx, func(transaction, progress) error { return nil })
}

func (s *store) queryFailure(ctx context.Context, err error) error {
	return firstError(ctx.Err(), s.db.explain(err))
}
