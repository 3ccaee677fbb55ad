package diff_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/diff"
	"github.com/flux-transform/flux-transform/transform"
)

// numbered joins count copies of a text, each with its number.
func numbered(format string, count int) (text string) {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, "")
}

func TestLargeValuesAreShortened(t *testing.T) {
	pad, data := strings.Repeat("é.", 200), func(text string) string { return "data: {k: " + strconv.Quote(text) + "}" }
	near := strings.Repeat("é.", 10)
	for name, c := range map[string]struct{ before, after, want string }{
		"a long line": {data(pad + "1" + pad), data(pad + "2" + pad), "~ data.k: …" + near + "1" + near + "… -> …" + near + "2" + near + "…"},
		"two changes": {data("1" + pad + "3"), data("2" + pad + "4"), `~ data.k: "1` + near + "…" + near + `3" -> "2` + near + "…" + near + `4"`},
		"long lines of a text": {data("a\n" + pad + "1\nb\n"), data("a\n" + pad + "2\nb\n"),
			"~ data.k:\n        @@ -1,3 +1,3 @@\n         a\n        -…" + near + "1\n        +…" + near + "2\n         b"},
		"a new long line":    {"", data(strings.Repeat("a ", 10_000)), `+ data.k: "` + strings.Repeat("a ", 99) + "a… (20 kB)"},
		"base64":             {data(strings.Repeat("QUJD", 100)), data(strings.Repeat("eHl6", 200)), "~ data.k: (402 bytes of base64) -> (802 bytes of base64)"},
		"binary data":        {"binaryData: {k: AAAA}", "", "- binaryData.k: (3 bytes of binary data)"},
		"many lines":         {data("a\nb\n"), data(numbered("%03d\n", 200)), "~ data.k: (4 bytes of text) -> (800 bytes of text), 202 lines differ"},
		"a large collection": {"spec: {a: 1}", "spec: {a: 1, b: {c: {" + numbered("k%d: 1, ", 150) + "}, d: 1}}", "+ spec.b: (151 fields)"},
	} {
		t.Run(name, func(t *testing.T) {
			result := diff.Compare(side(folder(manifest("ConfigMap/c", "", c.before))), side(folder(manifest("ConfigMap/c", "", c.after))))
			check(t, result.Text(), "Changed (1):\n  ConfigMap/c  in root\n    "+c.want+"\n\nObjects: 0 added, 1 changed, 0 removed")
			if got := result.JSON(); strings.Contains(got, "…") || strings.Contains(got, "bytes of") || strings.Contains(got, " fields)") {
				t.Errorf("the JSON is shortened: %s", got)
			}
		})
	}
}

func TestASecretShowsNeitherAPartNorItsSize(t *testing.T) {
	sideWith := func(value string) diff.Side {
		s := side(folder(manifest("Secret/s", "", "data: {k: "+strings.Repeat(value, 500)+"}") +
			manifest("ConfigMap/c", "", "binaryData: {k: "+value+"}, data: {k: "+strings.Repeat("a", 500)+value+"}")))
		s.Secrets.Add(value)
		return s
	}
	check(t, diff.Compare(sideWith("QUJD"), sideWith("eHl6")).Fields(), `
  changed ConfigMap/c
    ~ binaryData.k: (secret) -> (secret)
    ~ data.k: (secret) -> (secret)
  changed Secret/s
    ~ data.k: (secret) -> (secret)`)
}

func TestOneChangeInManyObjectsIsSaidOnce(t *testing.T) {
	sideWith := func(version string) diff.Side {
		labels := "labels: {a: " + version + ", b: " + version + "}"
		return side(folder(numbered(manifest("Role/r%d", labels, ""), 5)+manifest("Service/s", labels, "port: "+version)+manifest("Service/t", "", "port: "+version)),
			release(manifest("StatefulSet/db", labels, "")))
	}
	result := diff.Compare(sideWith("1"), sideWith("2"))
	check(t, result.Text(), `
Changed (8):
  Service/s  in root
    ~ port: 1 -> 2
  Service/t  in root
    ~ port: 1 -> 2
  7 objects  in 2 owners: StatefulSet/db, Role/r0, Role/r1 and 4 more
    ~ metadata.labels.a: 1 -> 2
    ~ metadata.labels.b: 1 -> 2

Objects: 0 added, 8 changed, 0 removed`)
	if got := strings.Count(result.JSON(), `"metadata.labels.a"`); got != 7 {
		t.Errorf("the JSON has the change %d times", got)
	}
}

func TestACommentThatIsCutKeepsRemovalsAndWorkloads(t *testing.T) {
	base := side(folder(numbered(manifest("ConfigMap/c%[1]d", "", "a: %[1]d")+objects("Role/gone%[1]d"), 500)+manifest("Widget/web", "", "spec: {replicas: 3}")),
		kustomization(objects("Service/left")))
	head := side(folder(numbered(manifest("ConfigMap/c%[1]d", "", "a: x")+objects("Role/new%[1]d"), 500)+manifest("Widget/web", "", "spec: {replicas: 0}")),
		with(kustomization(""), func(o *diff.Owner) { o.Prune = false }))
	for limit, wanted := range map[int][]string{3000: {"Role/gone0 "}, 15_000: {"Role/gone99 ", "Role/new0 "}} {
		got := diff.Compare(base, head).Markdown(limit)
		for _, want := range append(wanted, "spec.replicas: 3 -> 0", "Service/left", "Lines left out") {
			if !strings.Contains(got, want) || len(got) > limit {
				t.Errorf("limit %d: %d bytes, or %q is missing", limit, len(got), want)
			}
		}
	}
}

func TestSeveralTagsOfOneImageArePairedInOrder(t *testing.T) {
	sideWith := func(version string) diff.Side {
		return side(with(folder(""), func(o *diff.Owner) {
			o.Images = []transform.Image{{Reference: "a:" + version + "-x"}, {Reference: "a:" + version + "-y"}}
		}))
	}
	if got := diff.Compare(sideWith("1"), sideWith("2")).Images; len(got) != 2 || got[0].Before != "a:1-x" || got[1].Before != "a:1-y" {
		t.Errorf("got %v", got)
	}
}
