package graphsink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// These are matched with [errors.Is], so a store may wrap them. Any other error, or a panic, is
// logged, and shows in the sidecar's status with its type and text.
var (
	// ErrRejected says that the store can never hold one of the rows, or that the consumer can never
	// handle the record. The sidecar finds the record, blames it and holds its partition.
	ErrRejected = errors.New("rejected")
	// ErrConflict reports a deadlock or a conflict. The sidecar retries at once.
	ErrConflict = errors.New("conflict")
	// ErrBehind comes from [Batch.Check]. The sidecar reads again from the store's checkpoints.
	ErrBehind = errors.New("the store is behind")
	// ErrNotFound says that the node to walk from is absent or left out.
	ErrNotFound = errors.New("not found")
)

// Rejectf makes an [ErrRejected] with a reason, formatted as by [fmt.Errorf].
func Rejectf(format string, args ...any) error {
	return markedError{fmt.Errorf(format, args...), ErrRejected}
}

// markedError also matches its mark, without a change to its text.
type markedError struct {
	error
	mark error
}

func (e markedError) Unwrap() []error { return []error{e.error, e.mark} }

type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("panic: %T: %v", e.value, e.value) }

// guard runs the user's code, and turns a panic into an error.
func guard(call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value, debug.Stack()}
		}
	}()
	return call()
}

// answer runs the user's code, and gives its error the status code that the protocol asks for.
func answer(ctx context.Context, log *slog.Logger, method string, call func() error) error {
	err := guard(call)
	code := codes.Internal
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrRejected):
		code = codes.InvalidArgument
	case errors.Is(err, ErrConflict):
		code = codes.Aborted
	case errors.Is(err, ErrBehind):
		code = codes.FailedPrecondition
	case errors.Is(err, ErrNotFound) && method == "Neighbors":
		code = codes.NotFound
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		return status.FromContextError(ctx.Err()).Err()
	default:
		logFailure(log, storeFailed, err, "method", method)
		err = withType(err)
	}
	return status.Error(code, shorten(err.Error()))
}

// withType names the cause's type, since an error's text is often not enough to find it by.
func withType(err error) error {
	if _, panicked := errors.AsType[*panicError](err); panicked {
		return err
	}
	return fmt.Errorf("%T: %w", rootCause(err), err)
}

const storeFailed = "graphsink: the store failed"

func logFailure(log *slog.Logger, message string, err error, details ...any) {
	details = append(details, "error", err)
	if panicked, ok := errors.AsType[*panicError](err); ok {
		details = append(details, "stack", string(panicked.stack))
	}
	log.Error(message, details...)
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// shorten fits a message into gRPC's trailers, and makes it the valid UTF-8 that protobuf wants.
func shorten(text string) string {
	const mostBytes = 2000
	return strings.ToValidUTF8(text[:min(len(text), mostBytes)], "?")
}
