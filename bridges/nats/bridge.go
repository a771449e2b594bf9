package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

const (
	// How often an idle bridge looks whether it should stop.
	idleWait = time.Second
	// Longer than the sidecar takes to answer that its store is away.
	callTimeout = 2 * time.Minute
	firstPause  = 50 * time.Millisecond
	mostPause   = 2 * time.Second
)

// source is a stream or a plain subject.
type source interface {
	// fetch returns once it has that many messages or the wait is over. After a stop, it gives io.EOF
	// when it has no more.
	fetch(most int, wait time.Duration) ([]message, error)
	// close reports what was lost.
	close() error
}

// message is told its fate once, unless the bridge stops first.
type message interface {
	content() content
	applied()
	// refused means that it breaks a rule, or that the store rejects it.
	refused(reason error)
	// failed means that the store or the consumer fails on it, though they are up.
	failed(reason error)
}

type bridge struct {
	settings
	source  source
	sidecar *graphsink.Client
	// The last error that was logged, while the sidecar takes nothing.
	trouble string
}

// run sends one batch at a time, which keeps the messages' order.
func (b *bridge) run(stop context.Context) error {
	ctx, giveUp := context.WithCancel(context.WithoutCancel(stop))
	defer giveUp()
	context.AfterFunc(stop, func() { time.AfterFunc(b.stopWait, giveUp) })
	for ctx.Err() == nil {
		batch, err := b.source.fetch(1, idleWait)
		if len(batch) == 1 && b.batchSize > 1 && err == nil {
			var rest []message
			rest, err = b.source.fetch(b.batchSize-1, b.batchWait)
			batch = append(batch, rest...)
		}
		messages, records := b.convert(batch)
		b.deliver(ctx, messages, records)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// convert leaves out the messages that it refuses.
func (b *bridge) convert(batch []message) (messages []message, records []graphsink.PushedRecord) {
	for _, m := range batch {
		if record, err := m.content().record(b.settings); err != nil {
			m.refused(err)
		} else {
			messages, records = append(messages, m), append(records, record)
		}
	}
	return messages, records
}

// deliver halves a request that the sidecar turns down, until it has found the messages at fault.
func (b *bridge) deliver(ctx context.Context, messages []message, records []graphsink.PushedRecord) {
	if len(messages) == 0 {
		return
	}
	switch err := b.ingest(ctx, records); {
	case err == nil:
		for _, m := range messages {
			m.applied()
		}
	case ctx.Err() != nil: // Closing the source accounts for them.
	case len(messages) > 1:
		half := len(messages) / 2
		b.deliver(ctx, messages[:half], records[:half])
		b.deliver(ctx, messages[half:], records[half:])
	case isRefusal(err):
		messages[0].refused(err)
	default:
		messages[0].failed(err)
	}
}

// ingest tries until ctx ends or the sidecar answers something about the records themselves.
func (b *bridge) ingest(ctx context.Context, records []graphsink.PushedRecord) error {
	for pause := firstPause; ; pause = min(2*pause, mostPause) {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		_, err := b.sidecar.Ingest(call, records...)
		cancel()
		if err == nil && b.trouble != "" {
			slog.Info("the sidecar takes messages again")
			b.trouble = ""
		}
		if err == nil || isRefusal(err) || status.Code(err) == codes.Internal || ctx.Err() != nil {
			return err
		}
		if b.trouble != err.Error() {
			b.trouble = err.Error()
			slog.Warn("waiting for the sidecar", "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func isRefusal(err error) bool {
	return errors.Is(err, graphsink.ErrRefused) || errors.Is(err, graphsink.ErrTooLarge)
}
