package network

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheFirstVariableWithAValueCounts(t *testing.T) {
	for environ, want := range map[string]string{"B=2 A=1": "1", "A= B=2": "2", "A=1 A=3": "3", "A=1 A= B=2": "2", "A=x=y": "x=y", "AB=1": ""} {
		if got := (Options{Environ: strings.Fields(environ)}).Getenv("A", "B"); got != want {
			t.Errorf("%s: got %q, want %q", environ, got, want)
		}
	}
}

func TestHelmsFilesAreWhereHelmLooks(t *testing.T) {
	for environ, want := range map[string]string{
		"HOME=home XDG_CONFIG_HOME=xdg HELM_CONFIG_HOME=own": "own/a.yaml",
		"HOME=home XDG_CONFIG_HOME=xdg HELM_CONFIG_HOME=":    "xdg/helm/a.yaml",
		"": "",
	} {
		if got := (Options{Environ: strings.Fields(environ)}).HelmFile("a.yaml"); filepath.ToSlash(got) != want {
			t.Errorf("%s: got %q, want %q", environ, got, want)
		}
	}
}
