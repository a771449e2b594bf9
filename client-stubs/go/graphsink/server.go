package graphsink

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
	"graphsink.example/graphsink.git/client-stubs/go/internal/address"
)

const (
	mostMessageBytes = 64 << 20
	// A whole batch fits, so the sidecar never waits for a window update.
	windowBytes = 16 << 20
	// How long answers may take to leave, once the last Apply has returned.
	lingerTime = 200 * time.Millisecond
)

// Serve serves the store until ctx ends or SIGTERM or SIGINT arrives. It lets a running Apply
// finish, and then returns nil. A second signal does not wait.
func Serve(ctx context.Context, store Store, options ...Option) error {
	return serveUntilSignal(ctx, func() (*Server, error) { return Start(store, options...) })
}

// ServeConsumer is [Serve] for a consumer, at GRAPHSINK_CONSUMER.
func ServeConsumer(ctx context.Context, consumer Consumer, options ...Option) error {
	return serveUntilSignal(ctx, func() (*Server, error) { return StartConsumer(consumer, options...) })
}

func serveUntilSignal(ctx context.Context, start func() (*Server, error)) error {
	ctx, restoreSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	server, err := start()
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-server.Done():
	}
	restoreSignals()
	return server.Stop(context.WithoutCancel(ctx))
}

// Server serves a store or a consumer in the background of a program that has its own main loop
// and signals.
type Server struct {
	listener net.Listener
	grpc     *grpc.Server
	calls    admission
	done     chan struct{}
	serveErr error // Set before done is closed.
	stop     sync.Once
	stopErr  error
}

// Start returns once the store is listening.
func Start(store Store, options ...Option) (*Server, error) {
	config, err := configureStore(store, options)
	if err != nil {
		return nil, fmt.Errorf("graphsink: %w", err)
	}
	service := newStoreService(store, config)
	return start(config, service.admission, func(server *grpc.Server) {
		pb.RegisterGraphStoreServer(server, service)
		grpc_health_v1.RegisterHealthServer(server, &healthService{service: pb.GraphStore_ServiceDesc.ServiceName, isServing: service.isServing})
		if reader, ok := store.(Reader); ok {
			pb.RegisterGraphReaderServer(server, &readerService{reader: reader, log: config.log})
		}
	})
}

// StartConsumer returns once the consumer is listening.
func StartConsumer(consumer Consumer, options ...Option) (*Server, error) {
	config, err := configureConsumer(consumer, options)
	if err != nil {
		return nil, fmt.Errorf("graphsink: %w", err)
	}
	service := &consumerService{consumer: consumer, log: config.log, admission: newAdmission(config.calls)}
	return start(config, service.admission, func(server *grpc.Server) {
		pb.RegisterConsumerServer(server, service)
		grpc_health_v1.RegisterHealthServer(server, &healthService{service: pb.Consumer_ServiceDesc.ServiceName, isServing: service.isServing})
	})
}

func start(config config, calls admission, register func(*grpc.Server)) (*Server, error) {
	where, err := address.Parse(config.address)
	if err != nil {
		return nil, fmt.Errorf("graphsink: %w", err)
	}
	guards, err := config.files.ServerOptions(where, config.log)
	if err != nil {
		return nil, fmt.Errorf("graphsink: %w", err)
	}
	listener, err := where.Listen(config.socketMode)
	if err != nil {
		return nil, fmt.Errorf("graphsink: cannot listen on %s: %w", where, err)
	}
	s := &Server{
		listener: listener,
		calls:    calls,
		done:     make(chan struct{}),
		grpc: grpc.NewServer(append(guards,
			grpc.MaxRecvMsgSize(mostMessageBytes),
			grpc.StaticStreamWindowSize(windowBytes),
			grpc.StaticConnWindowSize(windowBytes),
			// A new goroutine for each call would grow its stack each time.
			grpc.NumStreamWorkers(2),
		)...),
	}
	register(s.grpc)
	go func() {
		defer close(s.done)
		if err := s.grpc.Serve(listener); !s.calls.isStopping() {
			s.serveErr = err
		}
	}()
	return s, nil
}

// Address is where it serves, as --store or --consumer takes it. Port 0 is filled in.
func (s *Server) Address() string { return address.Of(s.listener).String() }

// Done is closed when the server has stopped or failed. [Server.Stop] then gives the reason.
func (s *Server) Done() <-chan struct{} { return s.done }

// Stop refuses new batches, waits for the running ones and frees the address. If ctx ends first,
// it cancels those calls and returns ctx's error without waiting for them.
func (s *Server) Stop(ctx context.Context) error {
	s.stop.Do(func() {
		// A scan, a health watch or a query that hangs could keep either of gRPC's stops waiting.
		if s.stopErr = s.calls.drain(ctx); s.stopErr == nil {
			go s.grpc.GracefulStop()
			s.linger()
		}
		go s.grpc.Stop()
		s.listener.Close()
		if s.linger() && s.stopErr == nil {
			s.stopErr = s.serveErr
		}
	})
	return s.stopErr
}

// linger waits a moment for serving to end, and says whether it has.
func (s *Server) linger() bool {
	select {
	case <-s.done:
		return true
	case <-time.After(lingerTime):
		return false
	}
}
