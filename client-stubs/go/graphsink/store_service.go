package graphsink

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
)

var errStopping = errors.New("the store is stopping")

// storeService serves GraphStore.
type storeService struct {
	pb.UnimplementedGraphStoreServer
	config
	store    checkpointedStore
	reporter StatusReporter // May be nil.
	// Holds a token for each running Apply. The sidecar's own limit is not enough, since it sends
	// again when it has given up on a call that still runs.
	running  chan struct{}
	stopping chan struct{}
}

func newStoreService(store Store, c config) *storeService {
	s := &storeService{config: c, running: make(chan struct{}, c.calls), stopping: make(chan struct{})}
	s.reporter, _ = store.(StatusReporter)
	if s.store, _ = store.(checkpointedStore); s.store == nil {
		s.store = &memoryCheckpoints{store: store, saved: map[CheckpointKey]Checkpoint{}}
	}
	return s
}

func (s *storeService) ApplyDelta(ctx context.Context, request *pb.ApplyDeltaRequest) (*pb.ApplyDeltaResponse, error) {
	batch, err := batchFromProto(request)
	if err != nil {
		return nil, status.Error(codes.Internal, err.Error())
	}
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-s.stopping:
	case <-ctx.Done():
	}
	// A select with several cases ready takes any of them, so ask again.
	if s.isStopping() {
		return nil, status.Error(codes.Unavailable, errStopping.Error())
	}
	if ctx.Err() != nil {
		return nil, status.FromContextError(ctx.Err()).Err()
	}
	if err := answer(ctx, s.log, "Apply", func() error { return s.store.Apply(ctx, batch) }); err != nil {
		return nil, err
	}
	return &pb.ApplyDeltaResponse{StaleRows: convert(batch.stale, func(row int) uint32 { return uint32(row) })}, nil
}

func (s *storeService) Status(ctx context.Context, _ *pb.GraphStoreStatusRequest) (*pb.GraphStoreStatusResponse, error) {
	report, checkpoints := s.report(ctx)
	response := &pb.GraphStoreStatusResponse{
		Health:              pb.Health_HEALTH_NOT_SERVING,
		Checkpoints:         convert(checkpoints, checkpointToProto),
		Name:                shorten(s.name),
		Detail:              shorten(report.Detail),
		Sharing:             pb.Sharing_SHARING_PRIVATE,
		MaxConcurrentCalls:  int32(s.calls),
		PreferredBatchRows:  int32(s.batchRows),
		PreferredBatchBytes: int32(s.batchBytes),
	}
	if report.Serving {
		response.Health = pb.Health_HEALTH_SERVING
	}
	if s.shared {
		response.Sharing = pb.Sharing_SHARING_SHARED
	}
	if counts := report.Counts; counts != nil {
		response.NodeCount, response.EdgeCount = new(counts.Nodes), new(counts.Edges)
	}
	return response, nil
}

// report asks the store, and takes any failure as not serving.
func (s *storeService) report(ctx context.Context) (Status, []Checkpoint) {
	report := Status{Serving: true}
	var checkpoints []Checkpoint
	err := guard(func() (err error) {
		if s.isStopping() {
			return errStopping
		}
		if s.reporter != nil {
			if report, err = s.reporter.Status(ctx); err != nil || !report.Serving {
				return err
			}
		}
		checkpoints, err = s.store.Checkpoints(ctx)
		return err
	})
	if err == nil {
		return report, checkpoints
	}
	// The sidecar logs the text, once and not each second, but it never sees a stack.
	if _, panicked := errors.AsType[*panicError](err); panicked {
		logFailure(s.log, "Status", err)
	}
	return Status{Detail: err.Error()}, nil
}

func (s *storeService) isStopping() bool {
	select {
	case <-s.stopping:
		return true
	default:
		return false
	}
}

// drain refuses new batches, and waits for the running ones by taking every token. Call it once.
func (s *storeService) drain(ctx context.Context) error {
	close(s.stopping)
	for range cap(s.running) {
		select { // A free token comes first, even if ctx has ended.
		case s.running <- struct{}{}:
			continue
		default:
		}
		select {
		case s.running <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
