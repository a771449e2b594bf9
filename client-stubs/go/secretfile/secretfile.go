// Package secretfile reads the files that hold passwords, tokens and certificates, and follows them
// as they rotate.
package secretfile

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// The limit stops a wrong path, such as a device's, from being read into memory.
const mostBytes = 4 << 20

// Read gives the file's content without a byte-order mark, or refuses a file of over 4 MiB. An
// error tells only the cause, since a path that leads nowhere may be the secret itself.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if len(content) > mostBytes {
		return nil, errors.New("it is over the limit of 4 MiB")
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), nil
}
