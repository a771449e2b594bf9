package address

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"syscall"
)

var errInUse = errors.New("it is in use; stop that server, or choose another address")

// Listen gives a Unix socket and its lock file the mode, and replaces one only if no server has it.
func (a Address) Listen(mode fs.FileMode) (net.Listener, error) {
	if !a.IsUnix() {
		return net.Listen(a.network, a.target)
	}
	if info, err := os.Lstat(a.target); err == nil && info.Mode().Type() != fs.ModeSocket {
		return nil, errors.New("that path is not a socket; choose another address")
	}
	unlock, err := lock(a.target+".lock", mode)
	if err != nil {
		return nil, err
	}
	listener, err := replaceSocket(a.target, mode)
	if err != nil {
		unlock()
		return nil, err
	}
	return lockedListener{listener, unlock}, nil
}

func lock(path string, mode fs.FileMode) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, mode)
	if err != nil {
		return nil, fmt.Errorf("its folder must exist and be writable: %w", err)
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		file.Close()
		return nil, errInUse
	}
	_ = file.Chmod(mode) // Past the umask. It fails on a file that another user left, which has its mode.
	return sync.OnceFunc(func() {
		os.Remove(path)
		file.Close()
	}), nil
}

func replaceSocket(path string, mode fs.FileMode) (net.Listener, error) {
	// A server that knows nothing of the lock may be there.
	if probe, err := net.Dial("unix", path); err == nil {
		probe.Close()
		return nil, errInUse
	} else if errors.Is(err, syscall.EAGAIN) {
		return nil, errInUse
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The umask is the whole process's, so leave it. On Linux the file takes the socket's mode, and
	// is guarded from the start. Elsewhere the Chmod does it.
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
		return socket.Control(func(fd uintptr) { _ = syscall.Fchmod(int(fd), uint32(mode)) })
	}}
	listener, err := config.Listen(context.Background(), "unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, mode); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

type lockedListener struct {
	net.Listener
	unlock func()
}

func (l lockedListener) Close() error {
	defer l.unlock()
	return l.Listener.Close()
}
