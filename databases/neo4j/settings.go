package main

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"

	"graphsink.example/graphsink.git/client-stubs/go/secretfile"
)

const lineEnds = "\r\n"

// settings are what is read once, at the start.
type settings struct {
	uri      *url.URL
	database string
	roots    *x509.CertPool // Nil for the system's.
}

// credentials are read again when the server refuses them, since their files rotate.
type credentials struct{ username, password string }

func readSettings() (settings, error) {
	uri, err := readURI()
	if err != nil {
		return settings{}, err
	}
	database, err := variable("NEO4J_DATABASE")
	if err != nil {
		return settings{}, err
	}
	if _, err := readCredentials(); err != nil {
		return settings{}, err
	}
	roots, err := readRoots(uri.Scheme)
	return settings{uri, cmp.Or(strings.TrimSpace(database), "neo4j"), roots}, err
}

func readCredentials() (credentials, error) {
	username, err := variable("NEO4J_USERNAME")
	if err != nil {
		return credentials{}, err
	}
	password, err := variable("NEO4J_PASSWORD")
	return credentials{cmp.Or(strings.TrimSpace(username), "neo4j"), password}, err
}

// readURI never repeats the URI in an error, since it may hold a password.
func readURI() (*url.URL, error) {
	text, err := variable("NEO4J_URI")
	if err != nil {
		return nil, err
	}
	if text == "" {
		return nil, errors.New("set NEO4J_URI to the server's address, such as bolt://HOST:7687")
	}
	if strings.Contains(text, "@") {
		return nil, errors.New("NEO4J_URI must not hold a user or a password; set NEO4J_USERNAME and NEO4J_PASSWORD")
	}
	schemes := []string{"bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc"}
	uri, err := url.Parse(strings.TrimSpace(text))
	if err != nil || !slices.Contains(schemes, uri.Scheme) || uri.Hostname() == "" {
		return nil, fmt.Errorf("NEO4J_URI must be SCHEME://HOST:PORT, with one of the schemes %s", strings.Join(schemes, ", "))
	}
	if strings.Trim(uri.Path, "/") != "" {
		return nil, errors.New("NEO4J_URI must have no path; name the database in NEO4J_DATABASE")
	}
	return uri, nil
}

func readRoots(scheme string) (*x509.CertPool, error) {
	path := os.Getenv("NEO4J_CA_FILE")
	if path == "" {
		return nil, nil
	}
	if !strings.HasSuffix(scheme, "+s") {
		return nil, fmt.Errorf("NEO4J_CA_FILE is set, but %s:// checks no certificate; use bolt+s:// or neo4j+s:// in NEO4J_URI", scheme)
	}
	roots, err := secretfile.WatchAuthorities(slog.Default(), path)
	if err != nil {
		return nil, fmt.Errorf("NEO4J_CA_FILE: %w", err)
	}
	return roots.Current(), nil
}

// variable gives NAME, or the contents of the file that NAME_FILE names.
func variable(name string) (string, error) {
	value, path := os.Getenv(name), os.Getenv(name+"_FILE")
	switch {
	case path == "":
		return strings.Trim(value, lineEnds), nil
	case value != "":
		return "", fmt.Errorf("both %s and %s_FILE are set; keep one", name, name)
	}
	return readFile(name+"_FILE", path)
}

func readFile(name, path string) (string, error) {
	contents, err := secretfile.Read(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the file that %s names: %w", name, err)
	}
	text := withoutBlankLines(string(contents))
	switch {
	case text == "":
		return "", fmt.Errorf("%s: %s is empty", name, path)
	case strings.ContainsRune(text, 0):
		return "", fmt.Errorf("%s: %s is not UTF-8 text; it may have been saved as UTF-16", name, path)
	}
	return text, nil
}

// withoutBlankLines keeps the spaces on other lines, which may belong to a password.
func withoutBlankLines(text string) string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(lineEnds, r) })
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }), "\n")
}
