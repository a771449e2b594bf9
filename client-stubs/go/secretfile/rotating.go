package secretfile

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
)

// Rotating is the last good value of some files. It compares their content, because a file's time
// and size can both survive a rewrite.
type Rotating[T any] struct {
	log   *slog.Logger
	what  string
	paths []string
	parse func(contents [][]byte) (T, error)

	mutex    sync.Mutex // Guards the rest.
	contents [][]byte
	value    T
	warned   bool
}

// Watch fails if the files give no value now. Messages call the value `what`. parse gets each file's
// content without the white space around it, and never an empty one.
func Watch[T any](log *slog.Logger, what string, parse func([][]byte) (T, error), paths ...string) (*Rotating[T], error) {
	r := &Rotating[T]{log: log, what: what, paths: paths, parse: parse}
	return r, r.refresh()
}

// Current reads the files again. While they give no value, it logs that once and gives the last.
func (r *Rotating[T]) Current() T {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	err := r.refresh()
	if err != nil && !r.warned {
		r.log.Warn("graphsink: keeping what the file held before", "error", err)
	}
	r.warned = err != nil
	return r.value
}

func (r *Rotating[T]) refresh() error {
	var contents [][]byte
	for _, path := range r.paths {
		content, err := Read(path)
		if err != nil {
			return fmt.Errorf("cannot read the file of %s: %w", r.what, err)
		}
		if content = bytes.TrimSpace(content); len(content) == 0 {
			return fmt.Errorf("cannot use %s in %s: the file is empty", r.what, path)
		}
		contents = append(contents, content)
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
