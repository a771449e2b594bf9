package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nkeys"
)

func TestASecretComesFromAFileAndRotates(t *testing.T) {
	for config, flags := range map[string][]string{
		"authorization {user: u, password: %s}": {"--user", "u", "--password-file"},
		"authorization {token: %s}":             {"--token-file"},
	} {
		t.Run(flags[0], func(t *testing.T) {
			r := newRig(t)
			r.startNATS(fmt.Sprintf(config, "secret1"))
			arguments := slices.Concat(flags, []string{r.file("s", "secret0"), "--subject", "p"})
			refused := r.bridge(arguments...).await("Authorization Violation")
			equal(t, refused.exitCode(), 1)
			equal(t, strings.Count(refused.log(), "\n"), 1)

			r.file("s", "secret1")
			bridge := r.bridge(arguments...).await("reading a plain subject")
			r.server.stop(syscall.SIGTERM)
			r.startNATS(fmt.Sprintf(config, "secret2"))
			r.server.await("authentication error")
			r.file("s", "secret2")
			bridge.await("connected to NATS again")
			equal(t, strings.Contains(refused.log()+bridge.log(), "secret"), false)
		})
	}
}

func TestMutualTLSWithAnNKey(t *testing.T) {
	r := newRig(t)
	public, private, err := ed25519.GenerateKey(nil)
	succeed(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test"
	cert := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
	user := must(nkeys.CreateUser(nkeys.AlgEd25519))
	config := fmt.Sprintf("tls {cert_file: %[1]q, ca_file: %[1]q, key_file: %[2]q, verify: true, timeout: 30}\nauthorization {users: [{nkey: %[3]s}]}",
		r.plainFile("server.crt", cert), r.plainFile("server.key", key), must(user.PublicKey()))
	r.startNATS(config)
	flags := []string{"--subject", "p", "--nkey-file", r.file("seed", string(must(user.Seed())))}
	equal(t, r.bridge(flags...).await("unknown authority").exitCode(), 1)
	flags = append(flags, "--tls-ca", r.file("ca", cert+cert[:len(cert)/2]))
	equal(t, r.bridge(flags...).await("last PEM block is incomplete").exitCode(), 1)
	r.file("ca", cert)
	equal(t, r.bridge(flags...).await("cannot connect").exitCode(), 1)
	bridge := r.bridge(append(flags, "--tls-cert", r.file("crt", cert), "--tls-key", r.file("key", key))...).await("reading a plain subject")

	// In the middle of a rotation, the last good files stay in use.
	r.file("ca", "")
	r.file("crt", cert[:len(cert)/2])
	succeed(os.Remove(r.folder + "/key"))
	r.server.stop(syscall.SIGTERM)
	r.startNATS(config)
	bridge.await("keeping what the file held before").await("connected to NATS again")
}

func TestAMistakeIsOneLineWithNoSecret(t *testing.T) {
	r := newRig(t)
	r.startNATS("authorization {users: [{user: u, password: secret, permissions: {subscribe: {deny: p}}}]}")
	for cause, flags := range map[string][]string{
		"give --stream":         {"--subject", ""},
		"json or items":         {"--format", "avro"},
		"--batch-size":          {"--batch-size", "0"},
		"need --stream":         {"--drop-refused"},
		"no credentials":        {"--url", "nats://u:secret@127.0.0.1:" + r.port},
		"only flags":            {"secret"},
		"is empty":              {"--token-file", r.file("empty", "")},
		"no such file":          {"--creds-file", r.folder + "/absent"},
		"nkey":                  {"--nkey-file", r.file("seed", "secret")},
		"Permissions Violation": {"--user", "u", "--password-file", r.file("password", "secret")},
	} {
		bridge := r.bridge(append([]string{"--subject", "p"}, flags...)...).await(cause)
		equal(t, bridge.exitCode() > 0, true)
		equal(t, strings.Count(bridge.log(), "graphsink-nats: "), 1)
		equal(t, strings.Contains(bridge.log(), "secret"), false)
	}
}

func TestTheDocsNameEveryFlag(t *testing.T) {
	help := newRig(t).start(bridgeProgram, "--help")
	equal(t, help.exitCode(), 0)
	docs := string(must(os.ReadFile("../../../docs/nats.md")))
	flags := regexp.MustCompile(`(?m)^  (-[a-z-]+)`).FindAllStringSubmatch(help.log(), -1)
	equal(t, len(flags) > 10, true)
	for _, flag := range flags {
		if !strings.Contains(docs, "`-"+flag[1]) {
			t.Errorf("docs/nats.md lacks -%s", flag[1])
		}
	}
}
