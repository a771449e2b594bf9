package secretfile

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
)

// WatchAuthorities is [Watch] for a PEM file of CA certificates.
func WatchAuthorities(log *slog.Logger, path string) (*Rotating[*x509.CertPool], error) {
	return Watch(log, "the CA", parseAuthorities, path)
}

// WatchIdentity is [Watch] for a PEM certificate chain and its key.
func WatchIdentity(log *slog.Logger, certPath, keyPath string) (*Rotating[tls.Certificate], error) {
	return Watch(log, "the certificate and key", parseIdentity, certPath, keyPath)
}

func parseAuthorities(contents [][]byte) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(contents[0]) {
		return nil, errors.New("the file has no PEM certificate")
	}
	return pool, checkWhole(contents[0])
}

func parseIdentity(contents [][]byte) (tls.Certificate, error) {
	if err := checkWhole(contents[0]); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(contents[0], contents[1])
}

// The standard library passes over a last block that is cut short.
func checkWhole(text []byte) error {
	for block := new(pem.Block); block != nil; {
		block, text = pem.Decode(text)
	}
	if bytes.Contains(text, []byte("-----BEGIN")) {
		return errors.New("the last PEM block is incomplete")
	}
	return nil
}
