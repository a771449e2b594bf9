package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// stream reads a JetStream consumer. It pulls only the batch in hand, so nothing waits unseen in a
// buffer while its time to be acknowledged runs out.
type stream struct {
	settings
	stop   context.Context
	conn   *nats.Conn
	js     jetstream.JetStream
	puller jetstream.Consumer
	// Says when to tell the server that the held messages are still in progress.
	progress *time.Ticker
	held     sync.Map // The keys are each *streamMessage that is not settled.
	// The last error that was logged, while pulls fail.
	trouble string
}

func openStream(stop context.Context, conn *nats.Conn, s settings) (*stream, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	st := &stream{settings: s, stop: stop, conn: conn, js: js, progress: time.NewTicker(time.Second)}
	if err := st.attach(); err != nil {
		return nil, fmt.Errorf("cannot read the stream %q as the consumer %q: %w", s.stream, s.consumer, err)
	}
	go st.keepInProgress()
	slog.Info("reading the stream", "stream", s.stream, "consumer", s.consumer)
	return st, nil
}

// attach finds or creates the consumer. It never changes one that exists.
func (s *stream) attach() error {
	puller, err := s.js.Consumer(s.stop, s.stream, s.consumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		puller, err = s.js.CreateConsumer(s.stop, s.stream, jetstream.ConsumerConfig{
			Durable:       s.consumer,
			FilterSubject: s.subject,
			AckPolicy:     jetstream.AckExplicitPolicy,
			MaxAckPending: -1, // Refused messages stay pending, and must not crowd the others out.
		})
	}
	if err != nil {
		return err
	}
	config := puller.CachedInfo().Config
	if err := s.checkConsumer(config); err != nil {
		s.puller = nil // It goes by name, so it would pull from this one.
		return err
	}
	s.puller = puller
	s.progress.Reset(max(slices.Min(append(config.BackOff, config.AckWait))/3, time.Millisecond))
	return nil
}

func (s *stream) checkConsumer(c jetstream.ConsumerConfig) error {
	switch {
	case c.AckPolicy != jetstream.AckExplicitPolicy:
		return errors.New("its ack policy must be explicit, or messages could be lost")
	case c.MaxDeliver > 0:
		return errors.New("its max_deliver must be unlimited, or messages could be lost")
	case c.HeadersOnly:
		return errors.New("it delivers headers only")
	case s.subject != "" && s.subject != c.FilterSubject && !slices.Equal(c.FilterSubjects, []string{s.subject}):
		return fmt.Errorf("its filter is not %q; leave --subject out, or name another --consumer", s.subject)
	case c.MaxRequestBatch > 0 && c.MaxRequestBatch < s.batchSize:
		return fmt.Errorf("its max_batch is %d; lower --batch-size to that", c.MaxRequestBatch)
	case c.MaxRequestExpires > 0 && c.MaxRequestExpires < max(s.batchWait, idleWait):
		return fmt.Errorf("its max_expires must be at least %s", max(s.batchWait, idleWait))
	case c.MaxAckPending > 0 && !s.dropRefused:
		slog.Warn("the consumer stalls once max_ack_pending messages are refused; set that to -1", "max_ack_pending", c.MaxAckPending)
	}
	return nil
}

func (s *stream) fetch(most int, wait time.Duration) (messages []message, err error) {
	if s.stop.Err() != nil {
		return nil, io.EOF
	}
	if s.puller == nil {
		s.reattach(nil)
		return nil, nil
	}
	batch, err := s.puller.Fetch(most, jetstream.FetchMaxWait(wait))
	if err == nil {
		for msg := range batch.Messages() {
			if stored, err := msg.Metadata(); err == nil { // Anything else is not from the stream.
				m := &streamMessage{msg, stored, s}
				s.held.Store(m, nil)
				messages = append(messages, m)
			}
		}
		err = batch.Error()
	}
	if s.conn.IsClosed() {
		return nil, errors.Join(nats.ErrConnectionClosed, s.conn.LastError())
	}
	if err == nil {
		s.trouble = ""
	} else {
		s.reattach(err)
	}
	return messages, nil
}

// reattach follows a failed pull. The consumer may have been deleted, or its server may be away.
func (s *stream) reattach(err error) {
	time.Sleep(idleWait)
	if err = errors.Join(err, s.attach()); err != nil && s.trouble != err.Error() && s.stop.Err() == nil {
		s.trouble = err.Error()
		slog.Warn("cannot pull from the stream; trying again", "error", err)
	}
}

// An answer that does not reach the server only makes it deliver the message again. So here and
// below, errors from answering are left to the connection's own log.
func (s *stream) keepInProgress() {
	for range s.progress.C {
		for m := range s.held.Range {
			_ = m.(*streamMessage).InProgress()
		}
	}
}

// close hands back what is held, so that the next bridge gets it at once.
func (s *stream) close() error {
	s.progress.Stop()
	for m := range s.held.Range {
		_ = m.(*streamMessage).Nak()
	}
	_ = s.conn.FlushTimeout(idleWait)
	return nil
}

type streamMessage struct {
	jetstream.Msg
	stored *jetstream.MsgMetadata
	from   *stream
}

func (m *streamMessage) content() content {
	return content{m.Subject(), m.Headers(), m.Data(), m.stored}
}

func (m *streamMessage) applied() {
	m.from.held.Delete(m)
	_ = m.Ack()
}

func (m *streamMessage) refused(reason error) {
	if !m.from.dropRefused {
		m.putOff("a message is refused, and stays in the stream to be tried again", reason)
		return
	}
	m.from.held.Delete(m)
	slog.Error("a message is refused and dropped", "subject", m.Subject(), "sequence", m.stored.Sequence.Stream, "reason", reason)
	_ = m.Term()
}

func (m *streamMessage) failed(reason error) {
	m.putOff("a message failed, and stays in the stream to be tried again", reason)
}

// putOff doubles the delay each time, from a second to about an hour.
func (m *streamMessage) putOff(text string, reason error) {
	m.from.held.Delete(m)
	delay := time.Second << min(m.stored.NumDelivered-1, 12)
	slog.Error(text, "subject", m.Subject(), "sequence", m.stored.Sequence.Stream, "in", delay, "reason", reason)
	_ = m.NakWithDelay(delay)
}
