package graphsink

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A [Client]'s errors are matched with [errors.Is].
var (
	// ErrRefused says that the request breaks a rule, so that sending it again will not help. It is
	// not [ErrRejected], or a handler that passed it on would blame its own record.
	ErrRefused = errors.New("refused")
	// ErrTooLarge says that the request is over a limit. Split it.
	ErrTooLarge = errors.New("too large")
	// ErrBusy says that the sidecar's queue is full. Wait, and send it again.
	ErrBusy = errors.New("busy")
	// ErrUnavailable says that the sidecar, its store or its consumer cannot be reached. A push may
	// have been applied all the same, and is safe to repeat.
	ErrUnavailable = errors.New("unavailable")
	// ErrWrongState says that the sidecar takes no pushes, or does not hold the record to skip. From
	// a query, it says that the store is away or has no reader.
	ErrWrongState = errors.New("wrong state")
	// ErrUnauthenticated says that the call needs the right token or a client certificate.
	ErrUnauthenticated = errors.New("unauthenticated")
)

var marks = map[codes.Code]error{
	codes.InvalidArgument:    ErrRefused,
	codes.OutOfRange:         ErrTooLarge,
	codes.ResourceExhausted:  ErrBusy,
	codes.Unavailable:        ErrUnavailable,
	codes.FailedPrecondition: ErrWrongState,
	codes.Unauthenticated:    ErrUnauthenticated,
	codes.NotFound:           ErrNotFound,
	codes.Unimplemented:      errors.ErrUnsupported,
	codes.Canceled:           context.Canceled,
	codes.DeadlineExceeded:   context.DeadlineExceeded,
}

func (c *Client) explain(err error) error {
	if err == nil {
		return nil
	}
	if mark, ok := marks[status.Code(err)]; ok {
		err = markedError{err, mark}
	}
	return fmt.Errorf("graphsink at %s: %w", c.address, err)
}
