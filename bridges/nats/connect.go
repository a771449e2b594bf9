package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"graphsink.example/graphsink.git/client-stubs/go/secretfile"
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
		return nil, fmt.Errorf("cannot connect to NATS at %s: %w", s.url, err)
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
		if _, err := watchText("the credentials", s.credsFile); err != nil { // The client would read it without a limit.
			return err
		}
		return nats.UserCredentials(s.credsFile)(o)
	case s.nkeyFile != "":
		return useSeed(o, s.nkeyFile)
	case s.tokenFile != "":
		token, err := watchText("the token", s.tokenFile)
		o.TokenHandler = token.Current
		return err
	case s.passwordFile != "":
		password, err := watchText("the password", s.passwordFile)
		o.UserInfo = func() (string, string) { return s.user, password.Current() }
		return err
	}
	return nil
}

func useSeed(o *nats.Options, path string) error {
	parse := func(contents [][]byte) (nkeys.KeyPair, error) { return nkeys.ParseDecoratedUserNKey(contents[0]) }
	seed, err := secretfile.Watch(slog.Default(), "the NKey seed", parse, path)
	if err != nil {
		return err
	}
	pair := seed.Current()
	o.SignatureCB = pair.Sign
	o.Nkey, err = pair.PublicKey()
	return err
}

func (s settings) encrypt(o *nats.Options) error {
	var identity nats.TLSCertHandler
	var authorities nats.RootCAsHandler
	if s.certFile != "" {
		files, err := secretfile.WatchIdentity(slog.Default(), s.certFile, s.keyFile)
		if err != nil {
			return err
		}
		identity = func() (tls.Certificate, error) { return files.Current(), nil }
	}
	if s.caFile != "" {
		file, err := secretfile.WatchAuthorities(slog.Default(), s.caFile)
		if err != nil {
			return err
		}
		authorities = func() (*x509.CertPool, error) { return file.Current(), nil }
	}
	return nats.ClientTLSConfig(identity, authorities)(o)
}

func watchText(what, path string) (*secretfile.Rotating[string], error) {
	parse := func(contents [][]byte) (string, error) { return string(contents[0]), nil }
	return secretfile.Watch(slog.Default(), what, parse, path)
}
