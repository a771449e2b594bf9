package e2e

import (
	"archive/zip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"graphsink.example/graphsink.git/client-stubs/go/internal/check"
)

const (
	repository = "graphsink.example/graphsink"
	module     = repository + ".git/client-stubs/go"
)

func TestInstallFromAFileProxy(t *testing.T) {
	proxy := t.TempDir()
	check.Equal(t, os.CopyFS(filepath.Join(proxy, module, "@v"), fstest.MapFS{
		"v0.1.0.info": {Data: []byte(`{"Version":"v0.1.0"}`)},
		"v0.1.0.mod":  {Data: check.Must(os.ReadFile(sdk + "/go.mod"))},
	}), nil)
	contents := t.TempDir()
	check.Equal(t, os.CopyFS(filepath.Join(contents, module+"@v0.1.0"), os.DirFS(sdk)), nil)
	writeZip(t, filepath.Join(proxy, module, "@v/v0.1.0.zip"), contents)
	install(t, "GOPROXY=file://"+proxy+","+downloads(t))
}

func TestInstallFromAGitURL(t *testing.T) {
	// A repository of its own, so that uncommitted changes are tested too.
	origin := t.TempDir()
	check.Equal(t, os.CopyFS(filepath.Join(origin, "client-stubs/go"), os.DirFS(sdk)), nil)
	settings := filepath.Join(t.TempDir(), "gitconfig")
	t.Setenv("GIT_CONFIG_GLOBAL", settings)
	for _, arguments := range [][]string{
		{"config", "--global", "url.file://" + origin + ".insteadOf", "https://" + repository},
		{"config", "--global", "protocol.allow", "never"},
		{"config", "--global", "protocol.file.allow", "always"},
		{"init"},
		{"add", "."},
		{"-c", "user.name=test", "-c", "user.email=test@graphsink.example", "commit", "-m", "The SDK"},
		{"tag", "client-stubs/go/v0.1.0"},
	} {
		output(t, exec.Command("git", append([]string{"-C", origin}, arguments...)...))
	}
	install(t, "GOPROXY="+downloads(t), "GONOPROXY="+module)
}

// install builds the smallest store in a new module with an empty module cache, and runs it.
func install(t *testing.T, environment ...string) {
	project := t.TempDir()
	check.Equal(t, os.WriteFile(project+"/main.go", check.Must(os.ReadFile(example+"/main.go")), 0o600), nil)
	environment = append(environment, "GOSUMDB=off", "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw -trimpath -buildvcs=false")
	for _, arguments := range [][]string{
		{"mod", "init", "mine"},
		{"get", module + "/graphsink@v0.1.0"},
		{"build", "-o", "store"},
	} {
		command := exec.Command("go", arguments...)
		command.Dir, command.Env = project, append(os.Environ(), environment...)
		output(t, command)
	}
	printsTheShop(t, project+"/store")
}

// downloads serves the SDK's dependencies from the module cache, so that no network is needed.
func downloads(t *testing.T) string {
	output(t, exec.Command("go", "-C", sdk, "mod", "download"))
	return "file://" + strings.TrimSpace(output(t, exec.Command("go", "env", "GOMODCACHE"))) + "/cache/download"
}

// A module's zip has no entries for folders.
func writeZip(t *testing.T, path, folder string) {
	file := check.Must(os.Create(path))
	defer file.Close()
	archive := zip.NewWriter(file)
	check.Equal(t, filepath.WalkDir(folder, func(name string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			_, err = check.Must(archive.Create(check.Must(filepath.Rel(folder, name)))).Write(check.Must(os.ReadFile(name)))
		}
		return err
	}), nil)
	check.Equal(t, archive.Close(), nil)
}
