// Package secure has the TLS and the tokens of the SDK's servers and its client.
package secure

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"strings"

	"graphsink.example/graphsink.git/client-stubs/go/secretfile"
)

// Files are paths, and any may be empty. CA is for the other side's certificate.
type Files struct{ CA, Cert, Key, Token string }

// material is what the files hold. What is not configured is nil.
type material struct {
	authorities *secretfile.Rotating[*x509.CertPool]
	identity    *secretfile.Rotating[tls.Certificate]
	token       *secretfile.Rotating[string]
}

func (f Files) load(log *slog.Logger) (m material, err error) {
	if f.CA != "" {
		if m.authorities, err = secretfile.WatchAuthorities(log, f.CA); err != nil {
			return m, err
		}
	}
	if f.Cert != "" {
		if m.identity, err = secretfile.WatchIdentity(log, f.Cert, f.Key); err != nil {
			return m, err
		}
	}
	if f.Token != "" {
		m.token, err = secretfile.Watch(log, "the token", parseToken, f.Token)
	}
	return m, err
}

func parseToken(contents [][]byte) (string, error) {
	token := string(contents[0])
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", errors.New("it must be one line of printable ASCII")
	}
	return token, nil
}
