package graphsink

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errStopping = errors.New("the server is stopping")

// admission limits how many calls run the user's code. The sidecar's own limit is not enough, since
// it sends again when it has given up on a call that still runs.
type admission struct {
	running  chan struct{} // Holds a token for each running call.
	stopping chan struct{}
}

func newAdmission(calls int) admission {
	return admission{make(chan struct{}, calls), make(chan struct{})}
}

// run waits for its turn, unless the server stops or ctx ends first.
func (a admission) run(ctx context.Context, call func() error) error {
	select {
	case a.running <- struct{}{}:
		defer func() { <-a.running }()
	case <-a.stopping:
	case <-ctx.Done():
	}
	// A select with several cases ready takes any of them, so ask again.
	if a.isStopping() {
		return status.Error(codes.Unavailable, errStopping.Error())
	}
	if ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	return call()
}

func (a admission) isStopping() bool {
	select {
	case <-a.stopping:
		return true
	default:
		return false
	}
}

// drain refuses new calls, and waits for the running ones by taking every token. Call it once.
func (a admission) drain(ctx context.Context) error {
	close(a.stopping)
	for range cap(a.running) {
		select { // A free token comes first, even if ctx has ended.
		case a.running <- struct{}{}:
			continue
		default:
		}
		select {
		case a.running <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
