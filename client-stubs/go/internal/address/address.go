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
	if a.network == "unix" {
		return "unix:" + a.target
	}
	return a.target
}

// Dial connects directly, whatever proxy the environment names.
func (a Address) Dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, a.network, a.target)
}
