package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

// connect fails if NATS cannot be reached now. Afterwards it reconnects for ever, and reads the
// files again each time.
func connect(s settings) (*nats.Conn, error) {
	options := []nats.Option{
		nats.Name("graphsink-nats"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(500 * time.Millisecond),
		nats.IgnoreAuthErrorAbort(), // The file may be about to get the new secret.
		nats.PermissionErrOnSubscribe(true),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			slog.Warn("lost the connection to NATS; what is published to a plain subject meanwhile is missed", "error", err)
		}),
		nats.ReconnectHandler(func(*nats.Conn) { slog.Info("connected to NATS again") }),
		nats.ErrorHandler(logNATSError),
		s.authenticate,
	}
	if s.stream == "" {
		options = append(options, nats.SyncQueueLen(mostBuffered))
	}
	if s.caFile != "" || s.certFile != "" {
		options = append(options, s.encrypt)
	}
	conn, err := nats.Connect(s.url, options...)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS: %w", err)
	}
	return conn, nil
}

func logNATSError(_ *nats.Conn, _ *nats.Subscription, err error) {
	if errors.Is(err, nats.ErrSlowConsumer) {
		slog.Error("slow consumer: the buffer is full, so messages are being dropped; a plain subject cannot replay them")
	} else {
		slog.Error("NATS reports an error", "error", err)
	}
}

func (s settings) authenticate(o *nats.Options) error {
	switch {
	case s.credsFile != "":
		if _, err := readFile(s.credsFile); err != nil { // The client would read it without a limit.
			return err
		}
		return nats.UserCredentials(s.credsFile)(o)
	case s.nkeyFile != "":
		return useSeed(o, s.nkeyFile)
	case s.tokenFile != "":
		token, err := rotatingSecret(s.tokenFile)
		o.TokenHandler = token
		return err
	case s.passwordFile != "":
		password, err := rotatingSecret(s.passwordFile)
		o.UserInfo = func() (string, string) { return s.user, password() }
		return err
	}
	return nil
}

func useSeed(o *nats.Options, path string) error {
	seed, err := readFile(path)
	if err != nil {
		return err
	}
	pair, err := nkeys.ParseDecoratedUserNKey(seed)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	o.SignatureCB = pair.Sign
	o.Nkey, err = pair.PublicKey()
	return err
}

func (s settings) encrypt(o *nats.Options) error {
	var identity nats.TLSCertHandler
	var authorities nats.RootCAsHandler
	if s.certFile != "" {
		identity = lastGood(s.readIdentity)
	}
	if s.caFile != "" {
		authorities = lastGood(s.readAuthorities)
	}
	return nats.ClientTLSConfig(identity, authorities)(o)
}

func (s settings) readIdentity() (tls.Certificate, error) {
	cert, err := readFile(s.certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readFile(s.keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}

func (s settings) readAuthorities() (*x509.CertPool, error) {
	text, err := readFile(s.caFile)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(text) {
		err = fmt.Errorf("%s has no PEM certificate", s.caFile)
	}
	return pool, err
}

// lastGood reads at each call. Once that has worked, a failure gives the last good value, since a
// file may be half written.
func lastGood[T any](read func() (T, error)) func() (T, error) {
	var last atomic.Pointer[T]
	return func() (T, error) {
		fresh, err := read()
		if err == nil {
			last.Store(&fresh)
		} else if good := last.Load(); good != nil {
			return *good, nil
		}
		return fresh, err
	}
}

// rotatingSecret reads the file now and at each call.
func rotatingSecret(path string) (func() string, error) {
	read := lastGood(func() ([]byte, error) { return readFile(path) })
	_, err := read()
	return func() string {
		secret, _ := read()
		return string(secret)
	}, err
}

// readFile drops a byte-order mark and surrounding white space.
func readFile(path string) ([]byte, error) {
	text, err := readSmallFile(path)
	if err != nil {
		// A path that leads nowhere may be the secret itself, so only the cause is told.
		return nil, fmt.Errorf("a --*-file flag names a file that cannot be read: %w", errors.Unwrap(err))
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
	if len(text) == 0 {
		err = fmt.Errorf("%s is empty", path)
	}
	return text, err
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
