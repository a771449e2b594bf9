// Package secure has the TLS and the tokens of the SDK's servers and its client.
package secure

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
)

// Files are paths, and any may be empty. CA is for the other side's certificate.
type Files struct{ CA, Cert, Key, Token string }

// material is what the files hold. What is not configured is nil.
type material struct {
	authorities *rotating[*x509.CertPool]
	identity    *rotating[tls.Certificate]
	token       *rotating[string]
}

func (f Files) load(log *slog.Logger) (m material, err error) {
	if f.CA != "" {
		if m.authorities, err = load(log, "the CA", parseAuthorities, f.CA); err != nil {
			return m, err
		}
	}
	if f.Cert != "" {
		if m.identity, err = load(log, "the certificate and key", parseIdentity, f.Cert, f.Key); err != nil {
			return m, err
		}
	}
	if f.Token != "" {
		m.token, err = load(log, "the token", parseToken, f.Token)
	}
	return m, err
}

// rotating is the last good value of some files. It compares their content, because a file's time
// and size can both survive a rewrite.
type rotating[T any] struct {
	log   *slog.Logger
	what  string
	paths []string
	parse func(contents [][]byte) (T, error)

	mutex    sync.Mutex // Guards the rest.
	contents [][]byte
	value    T
	warned   bool
}

func load[T any](log *slog.Logger, what string, parse func([][]byte) (T, error), paths ...string) (*rotating[T], error) {
	r := &rotating[T]{log: log, what: what, paths: paths, parse: parse}
	return r, r.refresh()
}

func (r *rotating[T]) current() T {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	err := r.refresh()
	if err != nil && !r.warned {
		r.log.Warn("graphsink: keeping what the file held before", "error", err)
	}
	r.warned = err != nil
	return r.value
}

func (r *rotating[T]) refresh() error {
	var contents [][]byte
	for _, path := range r.paths {
		content, err := readSmallFile(path)
		if err != nil {
			// A path that leads nowhere may be the secret itself, so only the cause is told.
			return fmt.Errorf("cannot read the file of %s: %w", r.what, errors.Unwrap(err))
		}
		contents = append(contents, bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff"))))
	}
	if slices.EqualFunc(contents, r.contents, bytes.Equal) {
		return nil
	}
	value, err := r.parse(contents)
	if err != nil {
		return fmt.Errorf("cannot use %s in %s: %w", r.what, strings.Join(r.paths, " and "), err)
	}
	r.contents, r.value = contents, value
	return nil
}

func parseToken(contents [][]byte) (string, error) {
	token := string(contents[0])
	if token == "" {
		return "", errors.New("the file is empty")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", errors.New("it must be one line of printable ASCII")
	}
	return token, nil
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

// readSmallFile stops a wrong path, such as a device's, from being read into memory.
func readSmallFile(path string) ([]byte, error) {
	const mostBytes = 4 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
	if len(content) > mostBytes {
		return nil, &os.PathError{Op: "read", Path: path, Err: errors.New("it is over the limit of 4 MiB")}
	}
	return content, err
}
