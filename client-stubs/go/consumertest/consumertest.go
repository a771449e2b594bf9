// Package consumertest hands records to a consumer in a unit test, with no sidecar or broker.
package consumertest

import (
	"context"
	"slices"
	"unicode/utf8"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	"graphsink.example/graphsink.git/client-stubs/go/storetest"
)

// Feed plays a sidecar that reads one partition through a consumer into a store.
type Feed struct {
	// The offset of the next record. It stays where it is after a failure.
	Offset int64

	consumer graphsink.Consumer
	store    *storetest.Feed
}

// NewFeed applies the deltas that the consumer produces to the store, which may be nil.
func NewFeed(consumer graphsink.Consumer, store graphsink.Store) *Feed {
	feed := &Feed{consumer: consumer}
	if store != nil {
		feed.store = storetest.NewFeed(store)
	}
	return feed
}

// Send hands over a record, which is a deletion if it has no value. As the sidecar would, it fills in
// the record's offset and subject, and the produced messages' keys and ce-subject headers, where they
// are not set. An error is the consumer's or the store's.
func (f *Feed) Send(ctx context.Context, record graphsink.Record) (graphsink.Result, error) {
	if record.Offset == 0 {
		record.Offset = f.Offset
	}
	if record.Subject == "" {
		record.Subject = subjectOf(record)
	}
	result, err := f.consumer.Handle(ctx, record)
	if err == nil && f.store != nil && len(result.Deltas) > 0 {
		_, err = f.store.Apply(ctx, result.Deltas...)
	}
	if err != nil {
		return graphsink.Result{}, err
	}
	result.Messages = slices.Clone(result.Messages)
	for i, message := range result.Messages {
		result.Messages[i] = asPublished(message, record)
	}
	f.Offset = record.Offset + 1
	return result, nil
}

const subjectHeader = "ce-subject"

func subjectOf(record graphsink.Record) string {
	subject, found := record.Header(subjectHeader)
	if !found {
		subject = record.Key
	}
	if !utf8.Valid(subject) {
		return ""
	}
	return string(subject)
}

func asPublished(message graphsink.Message, record graphsink.Record) graphsink.Message {
	key := record.Key
	if record.Subject != "" {
		key = []byte(record.Subject)
		if !slices.ContainsFunc(message.Headers, func(h delta.Header) bool { return h.Key == subjectHeader }) {
			message.Headers = append(slices.Clip(message.Headers), delta.Header{Key: subjectHeader, Value: key})
		}
	}
	if message.Key == nil {
		message.Key = key
	}
	return message
}
