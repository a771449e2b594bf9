// Command graphsink-nats feeds NATS messages to a sidecar that runs with --push. See docs/nats.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

func main() {
	s, err := readSettings(os.Args[1:])
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	exitOn(err, 2)
	stop, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(stop, restoreSignals) // A second signal does not wait.
	exitOn(run(stop, s), 1)
}

func exitOn(err error, code int) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "graphsink-nats:", err)
		os.Exit(code)
	}
}

func run(stop context.Context, s settings) error {
	sidecar, err := graphsink.NewClient(s.address)
	if err != nil {
		return err
	}
	defer sidecar.Close()
	conn, err := connect(s)
	if err != nil {
		return err
	}
	defer conn.Close()
	var from source
	if s.stream != "" {
		from, err = openStream(stop, conn, s)
	} else {
		from, err = openSubject(stop, conn, s)
	}
	if err != nil {
		return err
	}
	b := bridge{settings: s, source: from, sidecar: sidecar}
	return errors.Join(b.run(stop), from.close())
}
