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
	ctx, restoreSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	server, err := Start(store, options...)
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

// Server serves a store in the background of a program that has its own main loop and signals.
type Server struct {
	listener net.Listener
	grpc     *grpc.Server
	service  *storeService
	done     chan struct{}
	serveErr error // Set before done is closed.
	stop     sync.Once
	stopErr  error
}

// Start returns once the store is listening.
func Start(store Store, options ...Option) (*Server, error) {
	config, err := configure(store, options)
	if err != nil {
		return nil, fmt.Errorf("graphsink: %w", err)
	}
	where, err := address.Parse(config.address)
	if err != nil {
		return nil, fmt.Errorf("graphsink: %w", err)
	}
	listener, err := where.Listen()
	if err != nil {
		return nil, fmt.Errorf("graphsink: cannot listen on %s: %w", where, err)
	}
	s := &Server{
		listener: listener,
		service:  newStoreService(store, config),
		done:     make(chan struct{}),
		grpc: grpc.NewServer(
			grpc.MaxRecvMsgSize(mostMessageBytes),
			grpc.StaticStreamWindowSize(windowBytes),
			grpc.StaticConnWindowSize(windowBytes),
			// A new goroutine for each call would grow its stack each time.
			grpc.NumStreamWorkers(2),
		),
	}
	pb.RegisterGraphStoreServer(s.grpc, s.service)
	grpc_health_v1.RegisterHealthServer(s.grpc, &healthService{store: s.service})
	if reader, ok := store.(Reader); ok {
		pb.RegisterGraphReaderServer(s.grpc, &readerService{reader: reader, log: config.log})
	}
	go func() {
		defer close(s.done)
		if err := s.grpc.Serve(listener); !s.service.isStopping() {
			s.serveErr = err
		}
	}()
	return s, nil
}

// Address is where the store is served, as the sidecar's --store takes it. Port 0 is filled in.
func (s *Server) Address() string { return address.Of(s.listener).String() }

// Done is closed when the server has stopped or failed. [Server.Stop] then gives the reason.
func (s *Server) Done() <-chan struct{} { return s.done }

// Stop refuses new batches, waits for each running Apply and frees the address. If ctx ends first,
// it cancels those calls and returns ctx's error without waiting for them.
func (s *Server) Stop(ctx context.Context) error {
	s.stop.Do(func() {
		// A scan, a health watch or a query that hangs could keep either of gRPC's stops waiting.
		if s.stopErr = s.service.drain(ctx); s.stopErr == nil {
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
