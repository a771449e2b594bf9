package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const usage = `Usage: graphsink-nats --stream NAME | --subject SUBJECT [FLAGS]

Feeds NATS messages to a sidecar that runs with --push. A stream's messages are acknowledged once the
store has them. A plain subject cannot replay, so what the bridge misses is lost.

`

type settings struct {
	url, stream, consumer, subject, queue string
	address, topic, format                string
	subjectAsKey, dropRefused             bool
	batchSize, bufferBytes                int
	batchWait, stopWait                   time.Duration

	user, passwordFile, tokenFile, credsFile, nkeyFile string
	caFile, certFile, keyFile                          string
}

func (s *settings) flags() *flag.FlagSet {
	f := flag.NewFlagSet("graphsink-nats", flag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.StringVar(&s.url, "url", "", "NATS servers, separated by commas (default NATS_URL, or else "+nats.DefaultURL+")")
	f.StringVar(&s.stream, "stream", "", "the JetStream stream to read")
	f.StringVar(&s.consumer, "consumer", "graphsink", "the stream's durable pull consumer, created if it is missing")
	f.StringVar(&s.subject, "subject", "", "the plain subject to read, or with --stream the consumer's filter")
	f.StringVar(&s.queue, "queue", "", "a queue group, for bridges that share a plain subject")
	f.StringVar(&s.address, "address", "", "the sidecar (default GRAPHSINK_ADDRESS, or else 127.0.0.1:7626)")
	f.StringVar(&s.topic, "topic", "", "the topic whose rules of the mapping apply")
	f.StringVar(&s.format, "format", "json", "json, or items for protobuf items")
	f.BoolVar(&s.subjectAsKey, "subject-as-key", false, "make the subject the record's key")
	f.BoolVar(&s.dropRefused, "drop-refused", false, "terminate a stream's refused messages, in place of trying them again")
	f.IntVar(&s.batchSize, "batch-size", 500, "send a batch when it has this many messages")
	f.DurationVar(&s.batchWait, "batch-wait", 5*time.Millisecond, "or when its first message has waited this long")
	f.IntVar(&s.bufferBytes, "buffer-bytes", 64<<20, "how much of a plain subject may wait for the sidecar")
	f.DurationVar(&s.stopWait, "stop-wait", 10*time.Second, "how long a stop waits for the sidecar")
	f.StringVar(&s.user, "user", "", "the NATS user, for --password-file")
	f.StringVar(&s.passwordFile, "password-file", "", "the user's password")
	f.StringVar(&s.tokenFile, "token-file", "", "a NATS token")
	f.StringVar(&s.credsFile, "creds-file", "", "a NATS user's JWT and seed")
	f.StringVar(&s.nkeyFile, "nkey-file", "", "an NKey seed")
	f.StringVar(&s.caFile, "tls-ca", "", "the CA of the NATS servers; turns TLS on")
	f.StringVar(&s.certFile, "tls-cert", "", "a client certificate for NATS")
	f.StringVar(&s.keyFile, "tls-key", "", "its key")
	return f
}

func readSettings(arguments []string) (settings, error) {
	var s settings
	flags := s.flags()
	if err := flags.Parse(arguments); err != nil {
		if errors.Is(err, flag.ErrHelp) {
			fmt.Print(usage)
			flags.SetOutput(os.Stdout)
			flags.PrintDefaults()
		}
		return s, err
	}
	if flags.NArg() > 0 {
		return s, errors.New("it takes only flags; see --help")
	}
	s.url = cmp.Or(s.url, os.Getenv("NATS_URL"), nats.DefaultURL)
	given := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	return s, s.check(given)
}

func (s *settings) check(given map[string]bool) error {
	switch {
	case s.stream == "" && s.subject == "":
		return errors.New("give --stream or --subject; see --help")
	case s.stream == "" && (given["consumer"] || given["drop-refused"]):
		return errors.New("--consumer and --drop-refused need --stream")
	case s.stream != "" && (given["queue"] || given["buffer-bytes"]):
		return errors.New("--queue and --buffer-bytes are for a plain subject; bridges share a stream by its --consumer")
	case s.format != "json" && s.format != "items":
		return fmt.Errorf("--format is %q; give json or items", s.format)
	case s.batchSize < 1 || s.batchSize > 100_000:
		return errors.New("--batch-size must be from 1 to 100000")
	case s.batchWait < time.Millisecond || s.batchWait > time.Minute:
		return errors.New("--batch-wait must be from 1ms to 1m")
	case s.bufferBytes < 1 || s.stopWait < 0:
		return errors.New("--buffer-bytes must be positive, and --stop-wait not negative")
	case strings.Contains(s.url, "@"): // The library's errors quote the URL.
		return errors.New("the NATS URL must hold no credentials; use --user and --password-file, or --token-file")
	case (s.user == "") != (s.passwordFile == ""):
		return errors.New("--user and --password-file go together")
	case len(slices.DeleteFunc([]string{s.passwordFile, s.tokenFile, s.credsFile, s.nkeyFile}, isEmpty)) > 1:
		return errors.New("give only one of --password-file, --token-file, --creds-file and --nkey-file")
	case (s.certFile == "") != (s.keyFile == ""):
		return errors.New("--tls-cert and --tls-key go together")
	}
	return nil
}

func isEmpty(text string) bool { return text == "" }
