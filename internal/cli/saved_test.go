package cli_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/flux-transform/flux-transform/internal/testkit"
)

// cleanFiles are the inputs of one run. Each gives a part of savedObject.
var cleanFiles = map[string]string{
	"in/a.yml":    "# a\napiVersion: v1\nkind: Pod\nmetadata:\n  name: é\nspec:\n  containers:\n  - image: a:1\n    args:\n    - |-\n      ${A}\n      ${B}${C}\n    - ${D}\n",
	"in/b.JSON":   "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"ConfigMap\",\n\t\"data\": {\"é\": \"${D}\"}\n}\n",
	"a b.env":     "# a\nexport A=\"é\ne\"\nB='1.10'\n",
	"c.YAML":      "# c\nC: é\n",
	"config.yaml": "# é\nimages:\n  registry: m.test\nsubstitute:\n  D: 007\n",
}

var savedObjects = []string{
	`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"é"},"spec":{"containers":[{"args":["é\ne\n1.10é","007"],"image":"m.test/a:1"}]}}`,
	`{"apiVersion":"v1","data":{"é":"007"},"kind":"ConfigMap"}`,
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// runSaved renders cleanFiles with one of them saved in another way, in a folder with an awkward name.
func runSaved(t *testing.T, name, text string) (stdout, stderr string, code int) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my dépôt 文")
	if err := os.MkdirAll(filepath.Join(dir, "in"), 0o777); err != nil {
		t.Fatal(err)
	}
	for other, content := range cleanFiles {
		if other == name {
			content = text
		}
		if err := os.WriteFile(filepath.Join(dir, other), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return run("", "render", filepath.Join(dir, "in"), "--config", filepath.Join(dir, "config.yaml"),
		"--vars-file", filepath.Join(dir, "a b.env"), "--vars-file", filepath.Join(dir, "c.YAML"))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, clean := range cleanFiles {
		ways := map[string]string{
			"CRLF": crlf(clean), "byte order mark": "\ufeff" + crlf(clean), "no final line feed": strings.TrimSuffix(clean, "\n"),
			"PowerShell": inUTF16(binary.LittleEndian, "\ufeff"+crlf(clean)), "big-endian": inUTF16(binary.BigEndian, "\ufeff"+clean),
		}
		if !strings.HasSuffix(name, ".env") {
			ways["empty documents"] = "---\n---\n# nothing\n--- # here\n" + clean + "---\n"
			ways["end marker"] = crlf(clean + "...\n")
			ways["directive"] = "\ufeff%YAML 1.2\n---\n" + clean
		}
		for way, text := range ways {
			stdout, stderr, code := runSaved(t, name, text)
			// The tests' own reader knows no directives.
			stdout = strings.Replace(stdout, "%YAML 1.2\n", "", 1)
			if code != 0 || stderr != "" || !slices.Equal(testkit.Objects(t, stdout), savedObjects) {
				t.Errorf("%s, %s: exit %d, %s\n%s", name, way, code, stderr, stdout)
			}
		}
	}
}

func TestUnreadableEncodingsAreNamed(t *testing.T) {
	for name, clean := range cleanFiles {
		wide := inUTF16(binary.LittleEndian, "\ufeff"+clean)
		for way, text := range map[string]string{
			"no byte order mark": wide[2:], "cut short": wide[:len(wide)-1], "half a pair": wide + "#\x00\x3d\xd8\n\x00",
			"appended by PowerShell": clean + wide[2:], "UTF-32": "\xff\xfe\x00\x00" + inUTF16(binary.LittleEndian, inUTF16(binary.LittleEndian, strings.ReplaceAll(clean, "é", "e"))),
			"Latin-1": strings.ReplaceAll(clean, "é", "\xe9"),
		} {
			if stdout, stderr, code := runSaved(t, name, text); code != 1 || stdout != "" || !strings.Contains(stderr, "UTF-8") {
				t.Errorf("%s, %s: exit %d, %s", name, way, code, stderr)
			}
		}
	}
	_, stderr, code := runSaved(t, "in/a.yml", "# old Mac\rapiVersion: v1\rkind: Pod\r---\rapiVersion: v1\rkind: Pod\r")
	if code != 1 || !strings.Contains(stderr, "LF or CRLF") {
		t.Errorf("CR: exit %d, %s", code, stderr)
	}
}

func TestJoinedFilesKeepTheirByteOrderMarks(t *testing.T) {
	const object = "\ufeff---\napiVersion: v1\nkind: Secret\nmetadata: {name: NAME}\nstringData:\n  id: ${ID}\n"
	dir := testkit.WriteTree(t, "-- a.yaml --\n"+strings.Replace(object, "NAME", "a", 1)+strings.Replace(object, "NAME", "b", 1))
	for _, command := range []string{"render", "build"} {
		if output := mustRun(t, "", command, dir, "--var", "ID=12"); strings.Count(output, `id: "12"`) != 2 {
			t.Errorf("%s gives:\n%s", command, output)
		}
	}
}
