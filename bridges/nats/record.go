package main

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"graphsink.example/graphsink.git/bridges/nats/internal/items"
	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

const (
	subjectHeader   = "nats-subject"
	sequenceHeader  = "nats-sequence"
	timestampHeader = "nats-timestamp"
)

// content is what a message says.
type content struct {
	subject string
	headers nats.Header
	data    []byte
	// Nil for a plain subject.
	stored *jetstream.MsgMetadata
}

func (c content) record(s settings) (record graphsink.PushedRecord, err error) {
	record = graphsink.PushedRecord{Topic: s.topic, Value: c.data}
	add := func(name, value string) {
		record.Headers = append(record.Headers, delta.Header{Key: name, Value: []byte(value)})
	}
	for _, name := range slices.Sorted(maps.Keys(c.headers)) {
		// A publisher must not be able to pose as the bridge.
		if slices.Contains([]string{subjectHeader, sequenceHeader, timestampHeader}, strings.ToLower(name)) {
			continue
		}
		for _, value := range c.headers[name] {
			add(name, value)
		}
	}
	add(subjectHeader, c.subject)
	if c.stored != nil {
		add(sequenceHeader, strconv.FormatUint(c.stored.Sequence.Stream, 10))
		add(timestampHeader, c.stored.Timestamp.UTC().Format(time.RFC3339Nano))
	}
	if s.subjectAsKey {
		record.Key = []byte(c.subject)
	}
	if s.format == "items" {
		record.Value, err = items.ToJSON(c.data)
	}
	return record, err
}
