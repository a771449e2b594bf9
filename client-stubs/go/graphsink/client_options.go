package graphsink

import (
	"log/slog"
	"os"

	"graphsink.example/graphsink.git/client-stubs/go/internal/secure"
)

// ClientOption configures [NewClient]. Files are read again when they change, and are not used on a
// Unix socket.
type ClientOption func(*clientConfig)

type clientConfig struct {
	files secure.Files
	log   *slog.Logger
}

// ClientCA turns TLS on and trusts the CA in that file, in place of GRAPHSINK_CLIENT_CA.
func ClientCA(file string) ClientOption { return func(c *clientConfig) { c.files.CA = file } }

// ClientCertificate authenticates with those, in place of GRAPHSINK_CLIENT_CERT and GRAPHSINK_CLIENT_KEY.
func ClientCertificate(certFile, keyFile string) ClientOption {
	return func(c *clientConfig) { c.files.Cert, c.files.Key = certFile, keyFile }
}

// ClientTokenFile authenticates with the token in that file, in place of GRAPHSINK_TOKEN_FILE.
func ClientTokenFile(file string) ClientOption { return func(c *clientConfig) { c.files.Token = file } }

// ClientLogger logs warnings there, in place of [slog.Default].
func ClientLogger(log *slog.Logger) ClientOption { return func(c *clientConfig) { c.log = log } }

func configureClient(options []ClientOption) clientConfig {
	c := clientConfig{log: slog.Default(), files: secure.Files{
		CA:    os.Getenv("GRAPHSINK_CLIENT_CA"),
		Cert:  os.Getenv("GRAPHSINK_CLIENT_CERT"),
		Key:   os.Getenv("GRAPHSINK_CLIENT_KEY"),
		Token: os.Getenv("GRAPHSINK_TOKEN_FILE"),
	}}
	for _, option := range options {
		option(&c)
	}
	return c
}
