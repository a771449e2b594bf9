package graphsink

import (
	"context"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
)

// Consumer turns records into graph elements, where a mapping cannot say it. Its handlers never
// overlap, unless [WithMaxConcurrentCalls] allows it.
type Consumer struct {
	// OnRecord gets each record that has a value.
	OnRecord Handler
	// OnDeletion gets each record that has none. If it is nil, they are ignored.
	OnDeletion Handler
}

// Handler returns [Produce], [Done] or [Ignore]. A record can come more than once, so give it the
// same result each time.
//
// After an error or a panic the record holds its partition and is tried again. [Rejectf] also blames
// it, so that it may go to the dead-letter topic. The error's text is logged.
type Handler func(ctx context.Context, record Record) (Result, error)

// Record is what a [Handler] gets. Nothing in it is reused.
type Record struct {
	// Empty for a line of a file, or a push, that names none.
	Topic     string
	Partition int32
	Offset    int64
	// Zero if the record has no time.
	Timestamp time.Time
	// Nil if the record has no key.
	Key   []byte
	Value []byte
	// What the record is about: its ce-subject header, or else its key, if that is UTF-8.
	Subject string
	// In order. A name may repeat.
	Headers []delta.Header
}

// Header gives the last header of that name.
func (r Record) Header(name string) (value []byte, found bool) {
	for _, header := range slices.Backward(r.Headers) {
		if header.Key == name {
			return header.Value, true
		}
	}
	return nil, false
}

// Message is any bytes, for a sidecar whose store is a topic.
type Message struct {
	// Nil means the record's subject, or its key if it has no subject.
	Key []byte
	// Nil publishes a record with no value.
	Value []byte
	// The sidecar adds the record's subject as ce-subject, unless that is among them.
	Headers []delta.Header
}

// Outcome is how a record was handled. The zero Outcome is none, and fails the record.
type Outcome int

// The outcomes of [Produce], [Done] and [Ignore].
const (
	Produced Outcome = iota + 1
	Handled
	Ignored
)

// Result is what a [Handler] made of a record.
type Result struct {
	Outcome  Outcome
	Deltas   []delta.Delta
	Messages []Message
}

// Produce sends deltas to the store.
func Produce(deltas ...delta.Delta) Result { return Result{Outcome: Produced, Deltas: deltas} }

// ProduceMessages publishes messages. For both kinds, use Produce(deltas...).And(messages...).
func ProduceMessages(messages ...Message) Result { return Produce().And(messages...) }

// And adds messages to what is produced.
func (r Result) And(messages ...Message) Result {
	r.Messages = slices.Concat(r.Messages, messages)
	return r
}

// Done says that the record is handled, with nothing to produce.
func Done() Result { return Result{Outcome: Handled} }

// Ignore says that the record is of no concern to this consumer.
func Ignore() Result { return Result{Outcome: Ignored} }

// Handle does with one record what the server does: it picks the handler, and makes an error of a
// panic or of a result that is not valid.
func (c Consumer) Handle(ctx context.Context, record Record) (Result, error) {
	result, _, err := c.handle(ctx, record)
	return result, err
}

// handle also gives the deltas as JSON.
func (c Consumer) handle(ctx context.Context, record Record) (result Result, values [][]byte, err error) {
	handler := c.OnRecord
	if len(record.Value) == 0 {
		if handler = c.OnDeletion; handler == nil {
			return Ignore(), nil, nil
		}
	}
	err = guard(func() (err error) {
		if result, err = handler(ctx, record); err != nil {
			return err
		}
		if err = result.check(); err == nil {
			values, err = encodeDeltas(result.Deltas)
		}
		return err
	})
	if err != nil {
		return Result{}, nil, err
	}
	return result, values, nil
}

func (r Result) check() error {
	if r.Outcome < Produced || r.Outcome > Ignored {
		return errors.New("the handler returned no outcome; return Produce, Done or Ignore")
	}
	if r.Outcome != Produced && len(r.Deltas)+len(r.Messages) > 0 {
		return errors.New("the handler returned Done or Ignore with something to produce; return Produce")
	}
	for _, message := range r.Messages {
		if slices.ContainsFunc(message.Headers, hasBadName) {
			return errors.New("a message has a header whose name is not UTF-8")
		}
	}
	return nil
}

// Protobuf would fail the whole call for it, and name no record.
func hasBadName(header delta.Header) bool { return !utf8.ValidString(header.Key) }

func encodeDeltas(deltas []delta.Delta) ([][]byte, error) {
	values := make([][]byte, len(deltas))
	for i, d := range deltas {
		if d == nil {
			return nil, errors.New("a delta is nil")
		}
		record, err := d.Record()
		if err != nil {
			return nil, err
		}
		values[i] = record.Value
	}
	return values, nil
}
