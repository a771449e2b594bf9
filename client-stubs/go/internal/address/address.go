// Package address parses the addresses that the sidecar takes, and listens on them.
package address

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"syscall"
)

// Address is a Unix socket or a TCP port.
type Address struct {
	network string
	target  string
}

// Parse takes unix:PATH, HOST:PORT, or :PORT for loopback.
func Parse(text string) (Address, error) {
	if path, ok := strings.CutPrefix(text, "unix:"); ok && path != "" {
		if strings.HasPrefix(path, "///") {
			path = path[2:]
		}
		if path[0] == '@' { // Go would make an abstract socket, which anyone can reach.
			path = "./" + path
		}
		if most := len(syscall.RawSockaddrUnix{}.Path); len(path) >= most {
			return Address{}, fmt.Errorf("the socket path %q is too long; keep it under %d bytes", path, most)
		}
		return Address{"unix", path}, nil
	}
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil || strings.ContainsAny(host, "/ @") {
		return Address{}, fmt.Errorf("%q is not an address; give unix:PATH or HOST:PORT", text)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return Address{"tcp", net.JoinHostPort(host, port)}, nil
}

// Of gives the address that a listener has, with its real port.
func Of(listener net.Listener) Address {
	return Address{listener.Addr().Network(), listener.Addr().String()}
}

func (a Address) String() string {
	if a.IsUnix() {
		return "unix:" + a.target
	}
	return a.target
}

// IsUnix says whether it is a Unix socket.
func (a Address) IsUnix() bool { return a.network == "unix" }

// IsLoopback says whether it is a TCP port that only this machine can reach. It trusts no name but
// localhost, since what another resolves to can change.
func (a Address) IsLoopback() bool {
	host, _, _ := net.SplitHostPort(a.target)
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// Dial connects directly, whatever proxy the environment names.
func (a Address) Dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, a.network, a.target)
}
