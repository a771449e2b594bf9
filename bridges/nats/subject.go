package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	mostBuffered = 500_000
	// NATS will not send a failed message again, so it waits here. When this many do, the cause is
	// hardly the messages, and new ones stay in the buffer.
	mostPostponed = 1000
	postponement  = 5 * time.Second
)

// subject reads a plain subject. The library buffers what arrives while the sidecar is away.
type subject struct {
	stop         context.Context
	subscription *nats.Subscription
	draining     bool
	postponed    []*subjectMessage // Oldest first.
	// How many were fetched and are neither applied nor refused.
	unsettled, mostUnsettled int
	overflow, fetches        int
}

func openSubject(stop context.Context, conn *nats.Conn, s settings) (*subject, error) {
	subscription, err := conn.QueueSubscribeSync(s.subject, s.queue)
	if err == nil {
		err = errors.Join(subscription.SetPendingLimits(mostBuffered, s.bufferBytes), conn.Flush())
	}
	if err == nil {
		err = conn.LastError() // Such as a lack of permission.
	}
	if err != nil {
		return nil, fmt.Errorf("cannot subscribe to %q: %w", s.subject, err)
	}
	slog.Warn("reading a plain subject, which cannot replay: what is published while the bridge is down, "+
		"disconnected or too far behind is lost; use --stream to lose nothing", "subject", s.subject)
	return &subject{stop: stop, subscription: subscription, mostUnsettled: mostPostponed + s.batchSize}, nil
}

func (s *subject) fetch(most int, wait time.Duration) (messages []message, err error) {
	s.reportOverflow()
	if s.stop.Err() != nil && !s.draining {
		s.draining = true
		_ = s.subscription.Drain() // It fails only on a closed connection, which NextMsg reports.
	}
	room := s.roomForRetries(most)
	for len(messages) < room && len(s.postponed) > 0 && time.Now().After(s.postponed[0].due) {
		messages, s.postponed = append(messages, s.postponed[0]), s.postponed[1:]
	}
	for deadline := time.Now().Add(wait); len(messages) < most; {
		msg, err := s.next(time.Until(deadline))
		switch {
		case err == nil:
			s.unsettled++
			messages = append(messages, &subjectMessage{Msg: msg, from: s})
		case errors.Is(err, nats.ErrSlowConsumer):
			s.reportOverflow()
		case s.draining:
			return messages, io.EOF
		case errors.Is(err, nats.ErrTimeout):
			return messages, nil
		default:
			return messages, fmt.Errorf("cannot read the subject: %w", err)
		}
	}
	return messages, nil
}

// roomForRetries is half of a fetch while new messages wait. Otherwise those that are slow to fail
// would always be due, and keep the new ones out.
func (s *subject) roomForRetries(most int) int {
	if waiting, _, _ := s.subscription.Pending(); waiting <= 0 || s.unsettled >= s.mostUnsettled {
		return most
	}
	s.fetches++ // Fetches of one message take turns.
	return (most + s.fetches%2) / 2
}

func (s *subject) next(wait time.Duration) (*nats.Msg, error) {
	if s.unsettled >= s.mostUnsettled {
		time.Sleep(wait)
		return nil, nats.ErrTimeout
	}
	return s.subscription.NextMsg(wait)
}

func (s *subject) reportOverflow() {
	if dropped, _ := s.subscription.Dropped(); dropped > s.overflow {
		s.overflow = dropped
		slog.Error("messages did not fit in the buffer, and are lost", "total", dropped)
	}
}

func (s *subject) close() error {
	s.reportOverflow()
	buffered, _, _ := s.subscription.Pending()
	if lost := s.unsettled + max(buffered, 0); lost > 0 {
		return fmt.Errorf("stopped with messages undelivered, which a plain subject cannot replay: %d lost", lost)
	}
	return nil
}

type subjectMessage struct {
	*nats.Msg
	from *subject
	due  time.Time
}

func (m *subjectMessage) content() content {
	return content{subject: m.Subject, headers: m.Header, data: m.Data}
}

func (m *subjectMessage) applied() { m.from.unsettled-- }

func (m *subjectMessage) refused(reason error) {
	m.from.unsettled--
	slog.Error("a message is refused, and lost: a plain subject cannot replay it", "subject", m.Subject, "reason", reason)
}

func (m *subjectMessage) failed(reason error) {
	if m.due.IsZero() {
		slog.Error("a message failed, and is kept in memory to be tried again", "subject", m.Subject, "reason", reason)
	}
	m.due = time.Now().Add(postponement)
	m.from.postponed = append(m.from.postponed, m)
}
