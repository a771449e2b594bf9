package secure

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"graphsink.example/graphsink.git/client-stubs/go/internal/address"

	"graphsink.example/graphsink.git/client-stubs/go/secretfile"
)

// DialOptions gives the credentials for calling the address.
func (f Files) DialOptions(where address.Address, log *slog.Logger) ([]grpc.DialOption, error) {
	options := []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}
	switch {
	case where.IsUnix():
		return options, nil
	case (f.Cert == "") != (f.Key == ""):
		return nil, errors.New("GRAPHSINK_CLIENT_CERT and GRAPHSINK_CLIENT_KEY must be set together")
	case f.Cert != "" && f.CA == "":
		return nil, errors.New("GRAPHSINK_CLIENT_CERT needs TLS: set GRAPHSINK_CLIENT_CA")
	}
	m, err := f.load(log)
	if err != nil {
		return nil, err
	}
	if m.authorities != nil {
		options = []grpc.DialOption{
			grpc.WithTransportCredentials(clientTLS{credentials.NewTLS(nil), m}),
			grpc.WithAuthority(where.String()), // The name that the server's certificate must have.
		}
	}
	if m.token != nil {
		if m.authorities == nil && !where.IsLoopback() {
			log.Warn("graphsink: the token is sent unencrypted; set GRAPHSINK_CLIENT_CA to use TLS", "address", where.String())
		}
		options = append(options, grpc.WithPerRPCCredentials(bearer{m.token}))
	}
	return options, nil
}

// clientTLS reads the files for each connection. A tls.Config alone cannot change its authorities.
type clientTLS struct {
	credentials.TransportCredentials
	material
}

func (c clientTLS) Clone() credentials.TransportCredentials { return c }

func (c clientTLS) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	config := &tls.Config{RootCAs: c.authorities.Current()}
	if c.identity != nil {
		config.Certificates = []tls.Certificate{c.identity.Current()}
	}
	return credentials.NewTLS(config).ClientHandshake(ctx, authority, conn)
}

type bearer struct{ token *secretfile.Rotating[string] }

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + b.token.Current()}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
