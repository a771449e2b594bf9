package secretfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"graphsink.example/graphsink.git/client-stubs/go/secretfile"
)

func TestOnlyTheByteOrderMarkIsDropped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(path, []byte("\ufeff hunter2 \r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if content, err := secretfile.Read(path); err != nil || string(content) != " hunter2 \r\n" {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestAnErrorTellsTheCauseAndNotThePath(t *testing.T) {
	for path, cause := range map[string]string{
		"hunter2":   "no such file or directory",
		t.TempDir(): "is a directory",
		"/dev/zero": "it is over the limit of 4 MiB",
	} {
		if _, err := secretfile.Read(path); err == nil || err.Error() != cause {
			t.Errorf("%s: got %v, want %s", path, err, cause)
		}
	}
}
