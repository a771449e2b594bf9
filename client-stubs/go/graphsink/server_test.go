package graphsink_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	pb "graphsink.example/graphsink.git/client-stubs/go/graphsinkv1"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

type served struct {
	*graphsink.Server
	pb.GraphStoreClient
	t    *testing.T
	conn *grpc.ClientConn
}

func serve(t *testing.T, store graphsink.Store, options ...graphsink.Option) served {
	t.Helper()
	defaults := []graphsink.Option{graphsink.WithAddress(":0"), graphsink.WithLogger(slog.New(slog.DiscardHandler))}
	server := check.Must(graphsink.Start(store, append(defaults, options...)...))
	conn := dial(t, server)
	return served{server, pb.NewGraphStoreClient(conn), t, conn}
}

// dial also stops the server at the test's end.
func dial(t *testing.T, server *graphsink.Server) *grpc.ClientConn {
	conn := check.Must(grpc.NewClient("passthrough:///"+server.Address(),
		grpc.WithNoProxy(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() {
		conn.Close()
		_ = server.Stop(context.Background()) // The tests of stopping check the result.
	})
	return conn
}

func covering(from, to int64) *pb.ApplyDeltaRequest {
	key := &pb.CheckpointKey{SinkName: "sink", SinkVersion: 2, SourceId: "id", Partition: 3}
	checkpoint := &pb.Checkpoint{Key: key, Position: to, SourceName: "topic", Mark: -1 << 63}
	return &pb.ApplyDeltaRequest{Ranges: []*pb.Range{{FromPosition: from, Checkpoint: checkpoint}}}
}

func (s served) apply(ctx context.Context, from, to int64) *status.Status {
	_, err := s.ApplyDelta(ctx, covering(from, to))
	return status.Convert(err)
}

func (s served) report() *pb.GraphStoreStatusResponse {
	return check.Must(s.Status(s.t.Context(), &pb.GraphStoreStatusRequest{}))
}

func (s served) health() health.HealthCheckResponse_ServingStatus {
	return check.Must(health.NewHealthClient(s.conn).Check(s.t.Context(), &health.HealthCheckRequest{})).Status
}

// gate is a store whose calls wait to be let through.
type gate struct{ entered, leave chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 10), make(chan struct{})} }

func (g gate) Apply(context.Context, *graphsink.Batch) error {
	g.entered <- struct{}{}
	<-g.leave
	return nil
}

// database owns its checkpoints.
type database struct {
	saved []graphsink.Checkpoint
	down  atomic.Bool
}

func (d *database) Apply(_ context.Context, batch *graphsink.Batch) error {
	if err := batch.Check(d.saved); err != nil {
		return fmt.Errorf("in the transaction: %w", err)
	}
	if moved := batch.Checkpoints(d.saved); moved != nil {
		d.saved = moved
	}
	return nil
}

func (d *database) Checkpoints(context.Context) ([]graphsink.Checkpoint, error) {
	if d.down.Load() {
		return nil, errors.New("no connection")
	}
	return d.saved, nil
}

func TestFailuresGetTheirCodesAndMoveNoCheckpoint(t *testing.T) {
	for text, c := range map[string]struct {
		code codes.Code
		fail func() error
	}{
		"key too long":             {codes.InvalidArgument, func() error { return graphsink.Rejectf("key too %s", "long") }},
		"deadlock: conflict":       {codes.Aborted, func() error { return fmt.Errorf("deadlock: %w", graphsink.ErrConflict) }},
		"*net.AddrError: dial: no": {codes.Internal, func() error { return fmt.Errorf("dial: %w", &net.AddrError{Err: "no"}) }},
		"panic: string: oops":      {codes.Internal, func() error { panic("oops") }},
		"of another server":        {codes.Internal, func() error { return status.Error(codes.InvalidArgument, "of another server") }},
		"éé":                       {codes.Internal, func() error { return errors.New(strings.Repeat("é", 50_000)) }},
	} {
		s := serve(t, graphsink.StoreFunc(func(context.Context, *graphsink.Batch) error { return c.fail() }))
		got := s.apply(t.Context(), 0, 5)
		check.Equal(t, got.Code(), c.code)
		check.Contains(t, got.Message(), text)
		check.Equal(t, len(got.Message()) <= 2048, true)
		check.Equal(t, len(s.report().Checkpoints), 0)
	}
}

func TestAPanicIsLoggedWithItsStack(t *testing.T) {
	file := check.Must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer file.Close()
	store := graphsink.StoreFunc(func(context.Context, *graphsink.Batch) error { panic("oops") })
	serve(t, store, graphsink.WithLogger(slog.New(slog.NewTextHandler(file, nil)))).apply(t.Context(), 0, 1)
	check.Contains(t, string(check.Must(os.ReadFile(file.Name()))), "server_test.go")
}

func TestCheckpointsRefuseAGapAndNeverGoBack(t *testing.T) {
	for _, store := range []graphsink.Store{graphsink.NewGraph(), &database{}} {
		s := serve(t, store)
		check.Equal(t, s.apply(t.Context(), 1, 5).Code(), codes.FailedPrecondition)
		check.Equal(t, s.apply(t.Context(), 0, 5).Code(), codes.OK)
		check.Equal(t, s.apply(t.Context(), 0, 3).Code(), codes.OK)
		check.Equal(t, s.apply(t.Context(), 6, 9).Code(), codes.FailedPrecondition)
		saved := s.report().Checkpoints
		check.Equal(t, len(saved), 1)
		check.Equal(t, proto.Equal(saved[0], covering(0, 5).Ranges[0].Checkpoint), true)
	}
}

func TestASharedStoreReportsItsOptionsAndItsOutage(t *testing.T) {
	store := &database{}
	s := serve(t, store, graphsink.WithName("db"), graphsink.WithShared(), graphsink.WithMaxConcurrentCalls(4),
		graphsink.WithBatchRows(5), graphsink.WithBatchBytes(6))
	check.Equal(t, proto.Equal(s.report(), &pb.GraphStoreStatusResponse{
		Health: pb.Health_HEALTH_SERVING, Name: "db", Sharing: pb.Sharing_SHARING_SHARED,
		MaxConcurrentCalls: 4, PreferredBatchRows: 5, PreferredBatchBytes: 6,
	}), true)
	check.Equal(t, s.health(), health.HealthCheckResponse_SERVING)
	store.down.Store(true)
	check.Equal(t, s.report().Health, pb.Health_HEALTH_NOT_SERVING)
	check.Equal(t, s.report().Detail, "no connection")
	check.Equal(t, s.health(), health.HealthCheckResponse_NOT_SERVING)
}

type panickingStatus struct{ gate }

func (panickingStatus) Status(context.Context) (graphsink.Status, error) { panic("no status") }

func TestAStatusThatPanicsMeansNotServing(t *testing.T) {
	report := serve(t, panickingStatus{}).report()
	check.Equal(t, report.Health, pb.Health_HEALTH_NOT_SERVING)
	check.Contains(t, report.Detail, "no status")
}

func TestCallsStayWithinTheLimitThoughTheSidecarGaveUp(t *testing.T) {
	for _, limit := range []int{1, 3} {
		store := newGate()
		s := serve(t, store, graphsink.WithMaxConcurrentCalls(limit))
		abandoned, giveUp := context.WithCancel(t.Context())
		for range limit {
			go s.apply(abandoned, 0, 1)
			<-store.entered
		}
		giveUp()
		brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		check.Equal(t, s.apply(brief, 0, 1).Code(), codes.DeadlineExceeded)
		cancel()
		check.Equal(t, len(store.entered), 0)
		check.Equal(t, s.report().Health, pb.Health_HEALTH_SERVING)
		close(store.leave)
		check.Equal(t, s.apply(t.Context(), 0, 1).Code(), codes.OK)
	}
}

func TestStopLetsARunningApplyAnswer(t *testing.T) {
	store := newGate()
	s := serve(t, store)
	check.Must(check.Must(health.NewHealthClient(s.conn).Watch(t.Context(), &health.HealthCheckRequest{})).Recv())
	answer, stopped := make(chan codes.Code), make(chan error, 1)
	go func() { answer <- s.apply(t.Context(), 0, 1).Code() }()
	<-store.entered
	go func() { stopped <- s.Stop(t.Context()) }()
	check.Equal(t, s.apply(t.Context(), 0, 1).Code(), codes.Unavailable)
	check.Equal(t, len(stopped), 0)
	close(store.leave)
	check.Equal(t, <-answer, codes.OK)
	check.Equal(t, <-stopped, nil)
}

func TestStopGivesUpWhenItsContextEnds(t *testing.T) {
	store := newGate()
	defer close(store.leave)
	s := serve(t, store)
	go s.apply(t.Context(), 0, 1)
	<-store.entered
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	check.Equal(t, errors.Is(s.Stop(ctx), context.Canceled), true)
}

type hangingStatus struct{ gate }

func (h hangingStatus) Status(ctx context.Context) (graphsink.Status, error) {
	return graphsink.Status{}, h.Apply(ctx, nil)
}

func TestAStatusThatHangsDoesNotHoldUpStop(t *testing.T) {
	store := hangingStatus{newGate()}
	defer close(store.leave)
	s := serve(t, store)
	go func() { _, _ = s.Status(t.Context(), &pb.GraphStoreStatusRequest{}) }()
	<-store.entered
	s.conn.Close()
	check.Equal(t, s.Stop(t.Context()), nil)
	check.Equal(t, check.Must(graphsink.Start(store, graphsink.WithAddress(s.Address()))).Stop(t.Context()), nil)
}

func TestALargeRecordIsTakenAndUnevenColumnsAreNot(t *testing.T) {
	s := serve(t, graphsink.NewGraph())
	group := &pb.NodeGroup{Ids: []string{strings.Repeat("x", 17<<20)}, Versions: []int64{1}, Properties: []string{"{}"}}
	request := &pb.ApplyDeltaRequest{Nodes: []*pb.NodeGroup{group}}
	check.Equal(t, check.Must(s.ApplyDelta(t.Context(), request)).StaleRows, nil)
	check.Equal(t, check.Must(s.ApplyDelta(t.Context(), request)).StaleRows, []uint32{0})
	group.Versions = nil
	_, err := s.ApplyDelta(t.Context(), request)
	check.Contains(t, err, "differ in length")
}

type nearMiss struct{ gate }

func (*nearMiss) Checkpoints() []graphsink.Checkpoint { return nil }

func TestStartSaysWhatIsWrong(t *testing.T) {
	t.Setenv("GRAPHSINK_STORE", ":0")
	file := filepath.Join(t.TempDir(), "f")
	check.Equal(t, os.WriteFile(file, []byte("keep"), 0o600), nil)
	for text, option := range map[string]graphsink.Option{
		"must be a Checkpointer": graphsink.WithShared(),
		"the least is 1":         graphsink.WithMaxConcurrentCalls(0),
		"16 MiB":                 graphsink.WithBatchBytes(17 << 20),
		"GRAPHSINK_STORE":        graphsink.WithAddress(""),
		"not an address":         graphsink.WithAddress("7000"),
		"too long":               graphsink.WithAddress("unix:" + file + strings.Repeat("x", 200)),
		"not a socket":           graphsink.WithAddress("unix:" + file),
		"folder must exist":      graphsink.WithAddress("unix:" + file + "x/s"),
		"already in use":         graphsink.WithAddress(serve(t, gate{}).Address()),
	} {
		_, err := graphsink.Start(gate{}, option)
		check.Contains(t, err, text)
	}
	check.Equal(t, string(check.Must(os.ReadFile(file))), "keep")
	_, err := graphsink.Start(nearMiss{})
	check.Contains(t, err, "check the signature")
}

func TestASocketHasOneServer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	t.Setenv("GRAPHSINK_STORE", "unix:"+path)
	foreign := check.Must(net.ListenUnix("unix", &net.UnixAddr{Name: path}))
	_, err := graphsink.Start(gate{})
	check.Contains(t, err, "in use")

	foreign.SetUnlinkOnClose(false) // It leaves a stale socket.
	foreign.Close()
	server := check.Must(graphsink.Start(gate{}))
	check.Equal(t, check.Must(os.Stat(path)).Mode().Perm(), 0o600)
	_, err = graphsink.Start(gate{})
	check.Contains(t, err, "in use")

	check.Equal(t, server.Stop(t.Context()), nil)
	check.Equal(t, len(check.Must(os.ReadDir(filepath.Dir(path)))), 0)
}
