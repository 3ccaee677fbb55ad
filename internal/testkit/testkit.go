// Package testkit holds what the tests of several packages share.
package testkit

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"
)

// SeedProperties makes rapid's runs repeatable. Call it from TestMain; flags
// such as -rapid.seed and -rapid.checks still override it.
func SeedProperties() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Corpus returns a path in the folder of real repositories, or skips the test.
func Corpus(t testing.TB, elements ...string) string {
	t.Helper()
	return Folder(t, "FLUX_TRANSFORM_CORPUS", elements...)
}

// Folder returns a path in the folder that an environment variable names, or skips the test.
func Folder(t testing.TB, variable string, elements ...string) string {
	t.Helper()
	root := os.Getenv(variable)
	if root == "" {
		t.Skip(variable + " is not set")
	}
	return filepath.Join(append([]string{root}, elements...)...)
}

// Tool returns the path of a program. Without it the test is skipped, or fails
// if FLUX_TRANSFORM_REQUIRE_TOOLS is set.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("FLUX_TRANSFORM_REQUIRE_TOOLS") != "" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skip(err)
	}
	return path
}

var documentStart = regexp.MustCompile(`(?m)^---([ \t].*)?\r?$`)

// Objects returns each document of a stream as Kubernetes reads it, in JSON.
// It shares no code with the product.
func Objects(t testing.TB, stream string) []string {
	t.Helper()
	var objects []string
	for _, document := range documentStart.Split(strings.TrimPrefix(stream, "\ufeff"), -1) {
		object, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		if string(object) != "null" {
			objects = append(objects, string(object))
		}
	}
	return objects
}

// WriteTree writes the files of a txtar archive into a new folder, and returns that.
func WriteTree(t testing.TB, archive string) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// ReadTree returns each file below dir by its slash-separated path.
func ReadTree(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
