package action_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// manifest is action.yml.
type manifest struct {
	Inputs  map[string]struct{ Description, Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct {
		Steps []struct {
			ID, If, Uses, Shell, Run string
			Env                      map[string]string
		}
	}
}

// top returns a path in this repository.
func top(t *testing.T, path string) string {
	t.Helper()
	full, err := filepath.Abs(filepath.Join("../..", path))
	if err != nil {
		t.Fatal(err)
	}
	return full
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readYAML[T any](t *testing.T, path string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readFile(t, top(t, path))), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

// useAction runs the steps of action.yml up to the first that fails. A step that uses another action ends the run too.
func (w *workspace) useAction(repository, ref string, inputs with) step {
	w.t.Helper()
	action := readYAML[manifest](w.t, "action.yml")
	values := map[string]string{"github.token": writeToken, "github.action_repository": repository, "github.action_ref": ref}
	expand := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(match string) string { return values[expression.FindStringSubmatch(match)[1]] })
	}
	for name, input := range action.Inputs {
		values["inputs."+name] = cmp.Or(inputs[name], expand(input.Default))
	}

	var last step
	for _, s := range action.Runs.Steps {
		if name, want, _ := strings.Cut(s.If, " == "); s.If != "" && "'"+values[name]+"'" != want {
			continue
		}
		if s.Uses != "" {
			return step{log: "uses " + s.Uses}
		}
		environ := []string{"GITHUB_ACTION_PATH=" + top(w.t, ".")}
		for name, value := range s.Env {
			environ = append(environ, name+"="+expand(value))
		}
		if last = w.exec(environ, testkit.Tool(w.t, s.Shell), "--noprofile", "--norc", "-eo", "pipefail", "-c", s.Run); last.code != 0 {
			return last
		}
		for name, value := range last.outputs {
			values["steps."+s.ID+".outputs."+name] = value
		}
	}
	last.outputs = map[string]string{}
	for name, output := range action.Outputs {
		last.outputs[name] = expand(output.Value)
	}
	return last
}

const ownRepository = "flux-transform/flux-transform"

func TestTheStepsBuildFromSourceAndRenderTheExample(t *testing.T) {
	g := serve(newRepository(t))
	w := g.checkout(g.commit(testkit.ReadTree(t, top(t, "examples/rendered-branch"))))
	w.environ = append(w.environ, "RUNNER_OS=Linux", "RUNNER_ARCH=X64", "GOOS=plan9", "GOFLAGS=-mod=vendor")
	s := w.useAction(ownRepository, "main", with{"branch": "rendered", "commit-message": `"; exit 1; $(exit 1)`})
	if s.code != 0 {
		t.Fatal(s.log)
	}
	wantEqual(t, s.outputs["changed"]+" "+s.outputs["commit-sha"], "true "+g.git("rev-parse", "rendered"))
	wantEqual(t, g.git("log", "--format=%s", "rendered"), `"; exit 1; $(exit 1)`)

	// Each Kustomization of the example finds its objects on the branch.
	g.author.git("fetch", "origin")
	g.author.git("checkout", "rendered")
	paths := regexp.MustCompile(`path: (\S+)`).FindAllStringSubmatch(g.git("show", "main:flux/rendered.yaml"), -1)
	wantEqual(t, len(paths), 2)
	for i, want := range []string{`value: "-1001234567"`, `version: "1.10"`} {
		built, _ := g.author.try(nil, testkit.Tool(t, "kustomize"), "build", paths[i][1])
		wantPhrases(t, built, want, "image: registry.example.com/example/bot:1.")
	}
}

// releaseAsset returns the name that GoReleaser gives the Action's program.
func releaseAsset(t *testing.T, system, architecture string) string {
	t.Helper()
	type archive struct {
		ID   string
		Name string `json:"name_template"`
	}
	archives := readYAML[struct{ Archives []archive }](t, ".goreleaser.yaml").Archives
	template := archives[slices.IndexFunc(archives, func(a archive) bool { return a.ID == "action" })].Name
	name := strings.NewReplacer("{{ .Version }}", "1.2.3", "{{ .Os }}", system, "{{ .Arch }}", architecture).Replace(template)
	return name + map[string]string{"windows": ".exe"}[system]
}

func TestTheStepsDownloadARelease(t *testing.T) {
	w := withoutGit(t, app("x"))
	testkit.Tool(t, "curl")
	release := folder{t, t.TempDir()}
	server := httptest.NewServer(http.StripPrefix("/v1.2.3", http.FileServer(http.Dir(release.dir))))
	defer server.Close()
	released := fmt.Sprintf("#!/bin/bash\necho released\nexec '%s'\n", program)

	for runner, asset := range map[string]string{
		"Linux X64": releaseAsset(t, "linux", "amd64"), "macOS ARM64": releaseAsset(t, "darwin", "arm64"), "Windows X64": releaseAsset(t, "windows", "amd64"),
	} {
		system, architecture, _ := strings.Cut(runner, " ")
		w.environ = []string{"RUNNER_OS=" + system, "RUNNER_ARCH=" + architecture, "FLUX_TRANSFORM_RELEASES=" + server.URL}
		checksum := fmt.Sprintf("%x  %s", sha256.Sum256([]byte(released)), asset)
		for _, c := range []struct{ content, checksums, fault string }{
			{"", checksum, "cannot download"},
			{released + "# changed\n", checksum, "does not match"},
			{released, checksum + ".sbom.json", "does not match"},
			{released, "0  other\n" + checksum, ""},
		} {
			release.write(files{asset: c.content, "checksums.txt": c.checksums + "\n"})
			s := w.useAction(ownRepository, "v1.2.3", writing)
			wantPhrases(t, s.log, cmp.Or(c.fault, "released\nflux-transform"))
			wantEqual(t, s.code == 0, c.fault == "")
		}
	}
}

func TestOtherRefsNeedGo(t *testing.T) {
	w := withoutGit(t, files{"bin/go": "#!/bin/sh\nexit 127\n"})
	if err := os.Chmod(filepath.Join(w.dir, "bin/go"), 0o755); err != nil {
		t.Fatal(err)
	}
	w.environ = []string{"RUNNER_OS=Linux", "RUNNER_ARCH=X64", "FLUX_TRANSFORM_RELEASES=http://127.0.0.1:1", "PATH=" + w.dir + "/bin:" + os.Getenv("PATH")}
	for _, use := range [][2]string{{ownRepository, "v1"}, {ownRepository, "v1.2.3/fix"}, {"fork/flux-transform", "v1.2.3"}, {"", ""}} {
		wantPhrases(t, w.useAction(use[0], use[1], nil).log, "uses actions/setup-go")
	}
}
