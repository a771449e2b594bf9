package graphsink

import (
	"context"
	"slices"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
)

const mostIngestBytes = 16 << 20

// PushedRecord is a delta, or an event for the sidecar's mapping or consumer.
type PushedRecord struct {
	// Chooses the mapping's rules.
	Topic string
	// Nil is no key. A delta needs none.
	Key []byte
	// Empty is a record with no value.
	Value   []byte
	Headers []delta.Header
}

// Ingest pushes up to 100,000 records and 16 MiB to a sidecar that runs with --push. It returns once
// the store has them all, with the number of deltas that they gave. After [ErrRefused] or
// [ErrTooLarge] the same request will fail again. After any other error it is safe to repeat.
func (c *Client) Ingest(ctx context.Context, records ...PushedRecord) (deltas int64, err error) {
	request := &pb.IngestRequest{}
	for i, r := range records {
		if !utf8.ValidString(r.Topic) || slices.ContainsFunc(r.Headers, hasBadName) {
			return 0, c.explain(status.Errorf(codes.InvalidArgument, "record %d: its topic or a header's name is not UTF-8", i+1))
		}
		headers := convert(r.Headers, headerToProto)
		request.Records = append(request.Records, &pb.PushedRecord{Topic: r.Topic, Key: r.Key, Value: r.Value, Headers: headers})
	}
	// Far past the limit, gRPC itself would answer, with the code of a full queue.
	if proto.Size(request) > mostIngestBytes {
		return 0, c.explain(status.Error(codes.OutOfRange, "the request is over the limit of 16 MiB; split it"))
	}
	response, err := c.sink.Ingest(ctx, request)
	return response.GetDeltas(), c.explain(err)
}

// IngestDeltas is [Client.Ingest] for deltas. It sends nothing if one breaks a rule.
func (c *Client) IngestDeltas(ctx context.Context, deltas ...delta.Delta) error {
	values, err := encodeDeltas(deltas)
	if err != nil {
		return markedError{err, ErrRefused}
	}
	_, err = c.Ingest(ctx, convert(values, func(value []byte) PushedRecord { return PushedRecord{Value: value} })...)
	return err
}
