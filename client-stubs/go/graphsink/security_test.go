package graphsink_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

// write saves text as a Windows editor would.
func write(t *testing.T, path, text string) string {
	check.Equal(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(text+"\n", "\n", "\r\n")), 0o600), nil)
	return path
}

// identity is a certificate that is its own CA.
type identity struct{ cert, key string }

func newIdentity(t *testing.T, ip string) identity {
	folder := t.TempDir()
	i := identity{folder + "/cert", folder + "/key"}
	i.renew(t, ip)
	return i
}

func (i identity) renew(t *testing.T, ip string) {
	public, private, err := ed25519.GenerateKey(nil)
	check.Equal(t, err, nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(ip)}}
	template.Subject.CommonName = rand.Text()
	cert := check.Must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	write(t, i.cert, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})))
	write(t, i.key, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: check.Must(x509.MarshalPKCS8PrivateKey(private))})))
}

func newClient(t *testing.T, address string, options ...graphsink.ClientOption) *graphsink.Client {
	client := check.Must(graphsink.NewClient(address, options...))
	t.Cleanup(func() { client.Close() })
	return client
}

func get(t *testing.T, client *graphsink.Client) error {
	_, err := client.Get(t.Context(), graphsink.GetQuery{NodeIDs: []string{"a"}})
	return err
}

func TestATokenGuardsAllButHealthAndRotates(t *testing.T) {
	folder := t.TempDir()
	theirs, ours := write(t, folder+"/server", "first"), write(t, folder+"/client", "  first")
	t.Setenv("GRAPHSINK_STORE_TOKEN_FILE", theirs)
	s := serve(t, graphsink.NewGraph())
	check.Equal(t, s.health(), health.HealthCheckResponse_SERVING)
	check.Equal(t, s.apply(t.Context(), 0, 1).Code(), codes.Unauthenticated)
	var scanErr error
	for _, scanErr = range newClient(t, s.Address()).Scan(t.Context(), graphsink.ScanQuery{}) {
		break
	}
	check.Equal(t, errors.Is(scanErr, graphsink.ErrUnauthenticated), true)

	t.Setenv("GRAPHSINK_TOKEN_FILE", ours)
	client := newClient(t, s.Address())
	check.Equal(t, get(t, client), nil)
	write(t, theirs, "")
	check.Equal(t, get(t, client), nil)
	write(t, theirs, "other")
	check.Equal(t, errors.Is(get(t, client), graphsink.ErrUnauthenticated), true)
	write(t, ours, "other")
	check.Equal(t, get(t, client), nil)
}

func TestACertificateOrTheTokenAuthenticatesOverTLS(t *testing.T) {
	server, caller, stranger := newIdentity(t, "127.0.0.1"), newIdentity(t, "127.0.0.1"), newIdentity(t, "127.0.0.1")
	token := write(t, t.TempDir()+"/token", "secret")
	address := serve(t, graphsink.NewGraph(),
		graphsink.WithTLS(server.cert, server.key), graphsink.WithClientCA(caller.cert), graphsink.WithTokenFile(token)).Address()
	call := func(options ...graphsink.ClientOption) error { return get(t, newClient(t, address, options...)) }
	trust := graphsink.ClientCA(server.cert)
	check.Equal(t, call(trust, graphsink.ClientCertificate(caller.cert, caller.key)), nil)
	check.Equal(t, call(trust, graphsink.ClientTokenFile(token)), nil)
	check.Equal(t, errors.Is(call(trust), graphsink.ErrUnauthenticated), true)
	check.Equal(t, errors.Is(call(trust, graphsink.ClientCertificate(stranger.cert, stranger.key)), graphsink.ErrUnauthenticated), true)
	check.Equal(t, errors.Is(call(graphsink.ClientTokenFile(token)), graphsink.ErrUnavailable), true)
	check.Contains(t, call(graphsink.ClientCA(stranger.cert)), "unknown authority")
	server.renew(t, "127.0.0.2")
	check.Contains(t, call(trust), "not 127.0.0.1")
}

func TestCertificatesRotateWithNoRestart(t *testing.T) {
	server, caller := newIdentity(t, "127.0.0.1"), newIdentity(t, "127.0.0.1")
	for name, path := range map[string]string{
		"SERVE_CERT": server.cert, "SERVE_KEY": server.key, "SERVE_CLIENT_CA": caller.cert,
		"CLIENT_CERT": caller.cert, "CLIENT_KEY": caller.key, "CLIENT_CA": server.cert,
	} {
		t.Setenv("GRAPHSINK_"+name, path)
	}
	address := serve(t, graphsink.NewGraph()).Address()
	beforeRotation := newClient(t, address) // It has read its files, and connects on first use.
	server.renew(t, "127.0.0.1")
	caller.renew(t, "127.0.0.1")
	check.Equal(t, get(t, beforeRotation), nil)

	check.Equal(t, os.Rename(newIdentity(t, "127.0.0.1").key, server.key), nil) // Half of a new pair.
	check.Equal(t, get(t, newClient(t, address)), nil)
}

func TestAUnixSocketIsGuardedByItsModeAlone(t *testing.T) {
	path := filepath.Join(check.Must(os.MkdirTemp("", "graphsink")), "s")
	t.Cleanup(func() { os.RemoveAll(filepath.Dir(path)) })
	t.Setenv("GRAPHSINK_STORE_TOKEN_FILE", write(t, path+".token", "secret"))
	t.Setenv("GRAPHSINK_CLIENT_CA", newIdentity(t, "127.0.0.1").cert)
	t.Setenv("GRAPHSINK_SOCKET_MODE", "660")
	address := serve(t, graphsink.NewGraph(), graphsink.WithAddress("unix:"+path)).Address()
	check.Equal(t, get(t, newClient(t, address)), nil)
	check.Equal(t, check.Must(os.Stat(path)).Mode().Perm(), 0o660)
	check.Equal(t, check.Must(os.Stat(path+".lock")).Mode().Perm(), 0o660)
	t.Setenv("GRAPHSINK_SOCKET_MODE", "rw")
	_, err := graphsink.Start(gate{})
	check.Contains(t, err, "octal")
}

func TestUnsafeOrBrokenSettingsAreRefusedAtStart(t *testing.T) {
	t.Setenv("GRAPHSINK_STORE", ":0")
	folder, i := t.TempDir(), newIdentity(t, "127.0.0.1")
	cut := write(t, folder+"/cut", string(check.Must(os.ReadFile(i.cert)))[3:]+"-----BEGIN CERTIFICATE-----\nMII")
	for text, option := range map[string]graphsink.Option{
		"GRAPHSINK_STORE_TOKEN_FILE": graphsink.WithAddress("0.0.0.0:0"),
		"[::]:0 is not loopback":     graphsink.WithAddress("[::]:0"),
		"no such file":               graphsink.WithTokenFile(folder + "/absent"),
		"is empty":                   graphsink.WithTokenFile(write(t, folder+"/empty", " ")),
		"one line":                   graphsink.WithTokenFile(write(t, folder+"/lines", "a\nb")),
		"together":                   graphsink.WithTLS(i.cert, ""),
		"does not match":             graphsink.WithTLS(i.cert, newIdentity(t, "127.0.0.1").key),
		"incomplete":                 graphsink.WithTLS(cut, i.key),
		"needs TLS":                  graphsink.WithClientCA(i.cert),
		"let the owner":              graphsink.WithSocketMode(0o060),
	} {
		_, err := graphsink.Start(gate{}, option)
		check.Contains(t, err, text)
	}
	for text, option := range map[string]graphsink.ClientOption{
		"GRAPHSINK_CLIENT_CA": graphsink.ClientCertificate(i.cert, i.key),
		"no PEM certificate":  graphsink.ClientCA(i.key),
	} {
		_, err := graphsink.NewClient(":1", option)
		check.Contains(t, err, text)
	}
}

func TestATokenInTheClearIsAnnouncedBeyondLoopback(t *testing.T) {
	token := graphsink.ClientTokenFile(write(t, t.TempDir()+"/token", "secret"))
	for address, warnings := range map[string]int{"sink.invalid:1": 1, "localhost:1": 0, "[::1]:1": 0} {
		var log strings.Builder
		newClient(t, address, token, graphsink.ClientLogger(slog.New(slog.NewTextHandler(&log, nil)))) // It makes no call.
		check.Equal(t, strings.Count(log.String(), "unencrypted"), warnings)
		check.Equal(t, strings.Contains(log.String(), "secret"), false)
	}
}
