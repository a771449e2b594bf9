package secure

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"graphsink.example/graphsink.git/client-stubs/go/internal/address"
)

// ServerOptions guards a server at the address, and refuses one that anybody could call.
func (f Files) ServerOptions(where address.Address, log *slog.Logger) ([]grpc.ServerOption, error) {
	guarded := f.Token != "" || f.CA != ""
	switch {
	case where.IsUnix():
		return nil, nil
	case (f.Cert == "") != (f.Key == ""):
		return nil, errors.New("GRAPHSINK_SERVE_CERT and GRAPHSINK_SERVE_KEY must be set together")
	case f.CA != "" && f.Cert == "":
		return nil, errors.New("GRAPHSINK_SERVE_CLIENT_CA needs TLS: set GRAPHSINK_SERVE_CERT and GRAPHSINK_SERVE_KEY")
	case !guarded && !where.IsLoopback():
		return nil, fmt.Errorf("%s is not loopback, so callers must authenticate: set GRAPHSINK_STORE_TOKEN_FILE, "+
			"or GRAPHSINK_SERVE_CLIENT_CA with GRAPHSINK_SERVE_CERT and GRAPHSINK_SERVE_KEY", where)
	}
	m, err := f.load(log)
	if err != nil {
		return nil, err
	}
	var options []grpc.ServerOption
	if m.identity != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(&tls.Config{GetConfigForClient: m.serverTLS})))
	}
	if guarded {
		// Unlike an interceptor, this runs before a stranger's request is read into memory.
		options = append(options, grpc.InTapHandle(m.admit))
	}
	return options, nil
}

func (m material) serverTLS(*tls.ClientHelloInfo) (*tls.Config, error) {
	// A resumed session could outlive the CA that admitted it.
	config := &tls.Config{Certificates: []tls.Certificate{m.identity.Current()}, SessionTicketsDisabled: true}
	if m.authorities != nil {
		// A probe, or a caller with the token, has no certificate.
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, m.authorities.Current()
	}
	return config, nil
}

func (m material) admit(ctx context.Context, call *tap.Info) (context.Context, error) {
	if strings.HasPrefix(call.FullMethodName, "/grpc.health.v1.Health/") || hasCertificate(ctx) || m.hasToken(call) {
		return ctx, nil
	}
	return nil, status.Error(codes.Unauthenticated, "this call needs the right token or a client certificate")
}

func hasCertificate(ctx context.Context) bool {
	caller, ok := peer.FromContext(ctx)
	if !ok {
		return false
	}
	info, _ := caller.AuthInfo.(credentials.TLSInfo)
	return len(info.State.VerifiedChains) > 0
}

func (m material) hasToken(call *tap.Info) bool {
	values := call.Header.Get("authorization")
	if m.token == nil || len(values) != 1 {
		return false
	}
	scheme, token, _ := strings.Cut(values[0], " ")
	// Digests, so that the time does not give the length away.
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(m.token.Current()))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
