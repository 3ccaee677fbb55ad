package cli_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/cli"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

// site is a working directory whose app pulls from an origin.
type site struct {
	*testing.T
	origin  *servers.Registry
	environ []string
	// digests are those of app's references, without the host.
	digests map[string]string
}

func newSite(t *testing.T, options servers.Options) *site {
	t.Helper()
	t.Chdir(t.TempDir())
	s := &site{T: t, origin: servers.NewRegistry(t, options), digests: map[string]string{}}
	for _, reference := range []string{"acme/ui:1", "acme/db:2"} {
		s.digests[reference] = s.origin.PushImage(reference, reference)
	}
	s.pulls("acme/ui:1", "acme/db:2@"+s.digests["acme/db:2"])
	return s
}

// pulls writes a Pod whose first image is on line 6.
func (s *site) pulls(references ...string) {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec:\n  containers:\n")
	for _, reference := range references {
		fmt.Fprintf(&text, "  - image: %s/%s\n", s.origin.Host, reference)
	}
	writeTree(s.T, ".", map[string]string{"app/pod.yaml": text.String()})
}

// exits runs a command line, and returns all that it prints, which must match the patterns.
func (s *site) exits(want int, line string, patterns ...string) string {
	s.Helper()
	var printed strings.Builder
	app := &cli.App{Stdin: strings.NewReader(""), Stdout: &printed, Stderr: &printed, Environ: s.environ}
	if code := app.Run(s.Context(), strings.Fields(line)); code != want {
		s.Fatalf("%s: exit %d, want %d:\n%s", line, code, want, &printed)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(printed.String()) {
			s.Fatalf("%s: no %s in:\n%s", line, pattern, &printed)
		}
	}
	return printed.String()
}

func (s *site) wantFilled(mirror *servers.Registry) {
	s.Helper()
	for reference, want := range s.digests {
		if got := mirror.Digest(reference); got != want {
			s.Errorf("the mirror has %s as %q, want %s", reference, got, want)
		}
	}
}

func TestVerifyNamesTheCopyThatMendsIt(t *testing.T) {
	s := newSite(t, servers.Options{})
	mirror := servers.NewRegistry(t, servers.Options{User: "robot", Password: "hunter2-hunter2"})
	flag := " --registry " + mirror.Host
	s.exits(1, "render app -o out --verify-images"+flag, `^app/pod.yaml:6:12: asking the mirror is not allowed`, "docker login")
	s.exits(1, "copy app"+flag, `^app/pod.yaml:6:12: cannot copy`, `^app/pod.yaml:7:12: cannot copy`, "2 failed")

	s.environ = []string{servers.DockerLogin(t, mirror)}
	printed := s.exits(1, "build app -o out --verify-images"+flag, `^app/pod.yaml:6:12: \S+/acme/ui:1 is not in the mirror \[not-in-mirror\]`, `^app/pod.yaml:7:12: `)
	if _, err := os.Stat("out"); err == nil {
		t.Error("the output was written")
	}
	mend := regexp.MustCompile("`flux-transform (copy .*)`").FindStringSubmatch(printed)[1]
	s.exits(0, mend, `/acme/ui:1 -> `, `^2 copied`)
	s.wantFilled(mirror)
	s.exits(0, "build app -o out --verify-images"+flag)
	s.exits(0, "images app --verify-images"+flag)

	mirror.TakeRequests()
	s.exits(0, mend, `^0 copied \(0.0 MB\), 2 already there, 0 failed`)
	for _, request := range mirror.TakeRequests() {
		if request.Method != http.MethodGet && request.Method != http.MethodHead {
			t.Errorf("a second run sent %v", request)
		}
	}
}

func TestCopyBringsExtraImagesAndWhatASourceTransformMoves(t *testing.T) {
	s, mirror := newSite(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	writeTree(t, ".", map[string]string{"cluster/app.yaml": `{apiVersion: flux-transform.dev/v1alpha1, kind: SourceTransform, metadata: {name: app, namespace: flux-system},
  spec: {sourceRef: {kind: GitRepository, name: flux-system}, build: {path: ./app}, images: {registry: "` + mirror.Host + `"}}}`})
	s.exits(1, "build --recursive cluster --verify-images", `^cluster/app.yaml:2:\d+: \S+/acme/ui:1 is not in the mirror`)
	s.exits(0, "copy --recursive cluster", `^2 copied`)
	s.exits(0, "build --recursive cluster --verify-images --strict")

	s.digests["acme/agent:3"] = s.origin.PushImage("acme/agent:3", "agent")
	flags := " --registry " + mirror.Host + " --extra-image " + s.origin.Host + "/acme/agent:3"
	s.exits(1, "render app --verify-images"+flags, `/acme/agent:3 is not in the mirror`, "copy app"+flags)
	s.exits(0, "copy app"+flags, `^1 copied`)
	s.wantFilled(mirror)
}

func TestVerifyTellsAMirrorThatIsDown(t *testing.T) {
	s, mirror := newSite(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	mirror.Stop()
	writeTree(t, ".", map[string]string{".flux-transform.yaml": "version: 1\nverifyImages: true\n"})
	s.exits(1, "render app --registry "+mirror.Host, `^app/pod.yaml:6:12: the mirror is not reachable`)
	s.exits(0, "images app --pairs --registry "+mirror.Host)
	s.exits(1, "render app", "there is no mirror to verify")
}

func TestCopyOutlastsRegistriesThatFailAtRandom(t *testing.T) {
	flaky := servers.Options{Failures: 0.06, Seed: 15}
	s, mirror := newSite(t, flaky), servers.NewRegistry(t, flaky)
	s.exits(0, "copy app --registry "+mirror.Host, "^2 copied")
	s.wantFilled(mirror)
	s.exits(0, "render app --verify-images --registry "+mirror.Host)
}

func TestCopyListsEveryFailureAndGoesOn(t *testing.T) {
	s, mirror := newSite(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	s.pulls("acme/gone:1", "acme/ui:1", "acme/db:2", "acme/ui:${TAG}")
	writeTree(t, ".", map[string]string{"secret.env": "TAG=hunter2hunter2\n"})
	other := mirror.PushImage("acme/ui:1", "other")
	line := "copy app --secret-vars-file secret.env --registry " + mirror.Host
	printed := s.exits(1, line, `^app/pod.yaml:6:12: cannot copy: .*acme/gone`, `^app/pod.yaml:7:12: cannot copy`, "--move-tags",
		`^app/pod.yaml:9:\d+: warning: the reference is mirrored but is not copied`, `^1 copied .*, 2 failed`)
	if strings.Contains(printed, "hunter2") || mirror.Digest("acme/ui:1") != other {
		t.Errorf("a secret is shown, or the tag has moved:\n%s", printed)
	}
	s.exits(0, line+" --move-tags --skip-image */gone")
	s.wantFilled(mirror)
}

func TestCopyCrossesAnAirGap(t *testing.T) {
	s, mirror := newSite(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	s.digests["charts/shop:1.2.3"] = s.origin.PushChart("charts/shop:1.2.3", servers.Chart(t, "shop", "1.2.3", nil))
	writeTree(t, ".", map[string]string{"cluster/all.yaml": `
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app, namespace: flux-system},
 spec: {path: ./app, sourceRef: {kind: GitRepository, name: flux-system}}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: acme, namespace: shop},
 spec: {type: oci, url: "oci://` + s.origin.Host + `/charts"}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop, namespace: shop},
 spec: {chart: {spec: {chart: shop, version: 1.2.3, sourceRef: {kind: HelmRepository, name: acme}}}}}
`})
	s.exits(0, "copy --recursive cluster --oci-sources --save bundle", "^3 copied", `1 Kustomization built, 0 not followed, 0 failed; 1 HelmRelease not looked into.*\n\z`)
	s.origin.Stop()
	s.exits(2, "copy --load bundle", "needs a destination")
	s.exits(1, "copy --load app --registry "+mirror.Host, "cannot use the folder")
	s.exits(0, "copy --load bundle --mirror "+s.origin.Host+"/acme="+mirror.Host+"/acme", "^2 copied", "charts/shop:1.2.3 is not loaded")
	s.exits(1, "build --recursive cluster --oci-sources --verify-images --registry "+mirror.Host, "charts/shop:1.2.3 is not in the mirror")
	s.exits(0, "copy --load bundle --registry "+mirror.Host, "^1 copied .* 2 already there")
	s.wantFilled(mirror)
	s.exits(0, "build --recursive cluster --oci-sources --verify-images --registry "+mirror.Host)
}

func TestAReferenceThatKustomizeReplacesNeedNotExist(t *testing.T) {
	s, mirror := newSite(t, servers.Options{}), servers.NewRegistry(t, servers.Options{})
	s.pulls("acme/ui:set-by-overlay")
	writeTree(t, ".", map[string]string{"app/kustomization.yaml": "resources: [pod.yaml]\nimages: [{name: '" + s.origin.Host + "/acme/.*', newTag: '1'}]\n"})
	s.exits(1, "render app -o out --verify-images --registry "+mirror.Host, `\d: \S+/acme/ui:1 is not in the mirror`)
	s.exits(0, "copy app --registry "+mirror.Host, "^1 copied", "warning: cannot copy")
	s.exits(0, "render app -o out --verify-images --registry "+mirror.Host, "warning: .*set-by-overlay is not in the mirror")
}

func writeTree(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestMoveTagsLeavesTheUsersOwnImage(t *testing.T) {
	s := newSite(t, servers.Options{})
	mirror := servers.NewRegistry(t, servers.Options{})
	own, flags := mirror.PushImage("acme/ui:1", "own"), " --move-tags --registry "+mirror.Host
	mirror.PushImage("acme/db:2", "an older copy")
	writeTree(t, ".", map[string]string{"app/own.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: own}, spec: {containers: [{image: '" + mirror.Host + "/acme/ui:1'}]}}"})

	s.exits(1, "copy app"+flags, `image-collision`, `^app/pod.yaml:6:12: cannot copy: .*tag in use`, "1 failed")
	s.exits(1, "copy app --ignore image-collision"+flags, "1 failed")
	for _, save := range []string{"copy app --save all", "copy app --save some" + flags} {
		s.exits(0, save)
		s.exits(1, "copy --load "+strings.Fields(save)[3]+flags, "tag in use", "1 failed")
	}
	if mirror.Digest("acme/ui:1") != own || mirror.Digest("acme/db:2") != s.digests["acme/db:2"] {
		t.Error("only the tag of the copy should have moved")
	}
}
