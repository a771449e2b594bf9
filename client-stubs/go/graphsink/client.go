package graphsink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"net"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
	"graphsink.example/graphsink.git/client-stubs/go/internal/address"
)

// SinkStatus is how far behind the sidecar is, and what it is failing on.
type SinkStatus = pb.SinkStatusResponse

// Client talks to a sidecar. It is a [Reader], and is safe for concurrent use. Its errors keep their
// gRPC status, and match [ErrRefused], [ErrTooLarge], [ErrBusy], [ErrUnavailable], [ErrWrongState],
// [ErrUnauthenticated], [ErrNotFound], [errors.ErrUnsupported] (the store has no reader) or the
// context's error where one applies.
type Client struct {
	address address.Address
	conn    *grpc.ClientConn
	sink    pb.SinkClient
	reader  pb.GraphReaderClient
}

var _ Reader = (*Client)(nil)

// NewClient connects on first use. An empty target means GRAPHSINK_ADDRESS, or else 127.0.0.1:7626.
func NewClient(target string, options ...ClientOption) (*Client, error) {
	where, err := address.Parse(cmp.Or(target, os.Getenv("GRAPHSINK_ADDRESS"), "127.0.0.1:7626"))
	if err != nil {
		return nil, fmt.Errorf("graphsink: %w", err)
	}
	config := configureClient(options)
	credentials, err := config.files.DialOptions(where, config.log)
	if err != nil {
		return nil, fmt.Errorf("graphsink: %w", err)
	}
	reconnect := backoff.DefaultConfig // It would grow to two minutes.
	reconnect.BaseDelay, reconnect.MaxDelay = 50*time.Millisecond, time.Second
	conn, err := grpc.NewClient("passthrough:///localhost", append(credentials,
		grpc.WithNoProxy(),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return where.Dial(ctx) }),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 5 * time.Second}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	)...)
	if err != nil {
		return nil, fmt.Errorf("graphsink: %w", err)
	}
	return &Client{where, conn, pb.NewSinkClient(conn), pb.NewGraphReaderClient(conn)}, nil
}

// Close ends the connection and any call on it.
func (c *Client) Close() error { return c.conn.Close() }

// Status asks once.
func (c *Client) Status(ctx context.Context) (*SinkStatus, error) {
	response, err := c.sink.Status(ctx, &pb.SinkStatusRequest{})
	return response, c.explain(err)
}

// Watch gives the status at once and then at each interval (0 means a second), until the sidecar
// stops, ctx ends or the loop is left.
func (c *Client) Watch(ctx context.Context, interval time.Duration) iter.Seq2[*SinkStatus, error] {
	request := &pb.WatchStatusRequest{Interval: durationpb.New(cmp.Or(interval, time.Second))}
	return func(yield func(*SinkStatus, error) bool) {
		for response, err := range receive(ctx, c.sink.WatchStatus, request) {
			if !yield(response.GetStatus(), c.explain(err)) {
				return
			}
		}
	}
}

// Get implements [Reader].
func (c *Client) Get(ctx context.Context, query GetQuery) (Elements, error) {
	response, err := c.reader.Get(ctx, getToProto(query))
	if err != nil {
		return Elements{}, c.explain(err)
	}
	return Elements{convert(response.Nodes, nodeFromProto), convert(response.Edges, edgeFromProto)}, nil
}

// Neighbors implements [Reader].
func (c *Client) Neighbors(ctx context.Context, query NeighborsQuery) (Neighborhood, error) {
	query, err := query.withDefaults()
	if err != nil {
		return Neighborhood{}, err
	}
	response, err := c.reader.Neighbors(ctx, neighborsToProto(query))
	if err != nil {
		return Neighborhood{}, c.explain(err)
	}
	nodes, edges := convert(response.Nodes, nodeFromProto), convert(response.Edges, edgeFromProto)
	return Neighborhood{nodes, edges, response.Truncated}, nil
}

// Scan implements [Reader].
func (c *Client) Scan(ctx context.Context, query ScanQuery) iter.Seq2[Element, error] {
	request := &pb.ScanRequest{Labels: query.Labels, Types: query.Types, IncludeDeleted: query.IncludeDeleted}
	return func(yield func(Element, error) bool) {
		for page, err := range receive(ctx, c.reader.Scan, request) {
			if err != nil {
				yield(nil, c.explain(err))
				return
			}
			for _, node := range page.Nodes {
				if !yield(nodeFromProto(node), nil) {
					return
				}
			}
			for _, edge := range page.Edges {
				if !yield(edgeFromProto(edge), nil) {
					return
				}
			}
		}
	}
}

// receive makes a streaming call, and cancels it when the loop is left.
func receive[Request, Response any](
	ctx context.Context,
	call func(context.Context, Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Response], error),
	request Request,
) iter.Seq2[*Response, error] {
	return func(yield func(*Response, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := call(ctx, request)
		for err == nil {
			var response *Response
			if response, err = stream.Recv(); err == nil && !yield(response, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}
