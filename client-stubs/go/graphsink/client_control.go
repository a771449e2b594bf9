package graphsink

import (
	"context"
	"iter"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
)

// Position names a record by the offset that its producer was told. Topic may be empty if the
// sidecar reads one topic or file.
type Position struct {
	Topic     string
	Partition int32
	Offset    int64
}

func (p Position) toProto() *pb.RecordPosition {
	return &pb.RecordPosition{Topic: p.Topic, Partition: p.Partition, Offset: p.Offset}
}

// Wait returns once everything published before the call is applied. It gives up just before ctx's
// deadline, or after a minute if it has none, with a [context.DeadlineExceeded] that says what is in
// the way. So do the other waits.
func (c *Client) Wait(ctx context.Context) error { return c.wait(ctx, &pb.WaitRequest{}) }

// WaitForRecord returns once the record is applied, or [ErrNotFound] if its partition is not read.
func (c *Client) WaitForRecord(ctx context.Context, record Position) error {
	return c.wait(ctx, &pb.WaitRequest{Goal: &pb.WaitRequest_Record{Record: record.toProto()}})
}

// WaitForNode returns once the node, deleted or not, is at that version or a higher one.
func (c *Client) WaitForNode(ctx context.Context, id string, version int64) error {
	element := &pb.ElementVersion{Element: &pb.ElementVersion_NodeId{NodeId: id}, Version: version}
	return c.wait(ctx, &pb.WaitRequest{Goal: &pb.WaitRequest_Element{Element: element}})
}

// WaitForEdge returns once the edge, deleted or not, is at that version or a higher one.
func (c *Client) WaitForEdge(ctx context.Context, edge EdgeKey, version int64) error {
	element := &pb.ElementVersion{Element: &pb.ElementVersion_Edge{Edge: edgeKeyToProto(edge)}, Version: version}
	return c.wait(ctx, &pb.WaitRequest{Goal: &pb.WaitRequest_Element{Element: element}})
}

func (c *Client) wait(ctx context.Context, request *pb.WaitRequest) error {
	if deadline, ok := ctx.Deadline(); ok {
		// The sidecar must give up first, or its reason is lost.
		left := max(time.Until(deadline), time.Millisecond)
		request.Timeout = durationpb.New(left - min(left/5, time.Second))
	}
	_, err := c.sink.Wait(ctx, request)
	return c.explain(err)
}

// TailQuery says what to watch.
type TailQuery struct{ RefusedOnly bool }

// Tail gives what the sidecar applies and refuses, until it stops, ctx ends or the loop is left. The
// first response is empty, and says that the watch has begun. A slow loop misses events, and is told
// how many.
func (c *Client) Tail(ctx context.Context, query TailQuery) iter.Seq2[*pb.TailResponse, error] {
	return func(yield func(*pb.TailResponse, error) bool) {
		for response, err := range receive(ctx, c.sink.Tail, &pb.TailRequest{RefusedOnly: query.RefusedOnly}) {
			if !yield(response, c.explain(err)) {
				return
			}
		}
	}
}

// Skip passes the record that a partition is held on, or returns [ErrWrongState]. The answer has the
// setting that makes the skip last.
func (c *Client) Skip(ctx context.Context, record Position) (*pb.SkipResponse, error) {
	response, err := c.sink.Skip(ctx, &pb.SkipRequest{Record: record.toProto()})
	return response, c.explain(err)
}

// Pause returns once the store's calls have ended. It gets no more until [Client.Resume].
func (c *Client) Pause(ctx context.Context) error {
	_, err := c.sink.Pause(ctx, &pb.PauseRequest{})
	return c.explain(err)
}

// Resume ends a pause.
func (c *Client) Resume(ctx context.Context) error {
	_, err := c.sink.Resume(ctx, &pb.ResumeRequest{})
	return c.explain(err)
}
