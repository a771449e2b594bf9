package graphsink

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
)

// storeService serves GraphStore.
type storeService struct {
	pb.UnimplementedGraphStoreServer
	config
	admission
	store    checkpointedStore
	reporter StatusReporter // May be nil.
}

func newStoreService(store Store, c config) *storeService {
	s := &storeService{config: c, admission: newAdmission(c.calls)}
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
	err = s.run(ctx, func() error {
		return answer(ctx, s.log, "Apply", func() error { return s.store.Apply(ctx, batch) })
	})
	if err != nil {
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

func (s *storeService) isServing(ctx context.Context) bool {
	report, _ := s.report(ctx)
	return report.Serving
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
		logFailure(s.log, storeFailed, err, "method", "Status")
	}
	return Status{Detail: err.Error()}, nil
}
