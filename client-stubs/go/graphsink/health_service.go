package graphsink

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

// healthService gives a probe the same answer as Status gives the sidecar.
type healthService struct {
	health.UnimplementedHealthServer
	service   string
	isServing func(context.Context) bool
}

func (h *healthService) Check(ctx context.Context, request *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	state := h.state(ctx, request.GetService())
	if state == health.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, status.Error(codes.NotFound, "unknown service")
	}
	return &health.HealthCheckResponse{Status: state}, nil
}

func (h *healthService) Watch(request *health.HealthCheckRequest, stream health.Health_WatchServer) error {
	ctx := stream.Context()
	for sent := health.HealthCheckResponse_UNKNOWN; ; {
		if state := h.state(ctx, request.GetService()); state != sent {
			if err := stream.Send(&health.HealthCheckResponse{Status: state}); err != nil {
				return err
			}
			sent = state
		}
		select {
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		case <-time.After(time.Second):
		}
	}
}

func (h *healthService) state(ctx context.Context, service string) health.HealthCheckResponse_ServingStatus {
	if service != "" && service != h.service {
		return health.HealthCheckResponse_SERVICE_UNKNOWN
	}
	if !h.isServing(ctx) {
		return health.HealthCheckResponse_NOT_SERVING
	}
	return health.HealthCheckResponse_SERVING
}
