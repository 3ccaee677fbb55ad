package artifact_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/source"
	"github.com/flux-transform/flux-transform/transform"
)

// bomb returns start, and then 2,000 times the rest, as members of one gzip stream.
func bomb(t *testing.T, start, rest []byte) []byte {
	t.Helper()
	compress := func(data []byte) []byte {
		var member bytes.Buffer
		writer := gzip.NewWriter(&member)
		_, err := writer.Write(data)
		check(t, err)
		check(t, writer.Close())
		return member.Bytes()
	}
	return append(compress(start), bytes.Repeat(compress(rest), 2000)...)
}

func headerOf(t *testing.T, header tar.Header) []byte {
	t.Helper()
	var blocks bytes.Buffer
	check(t, tar.NewWriter(&blocks).WriteHeader(&header))
	return blocks.Bytes()
}

func TestGzipBombsAreRefusedInOneGibibyte(t *testing.T) {
	const isCapped = "FLUX_TRANSFORM_TEST_IS_CAPPED"
	if os.Getenv(isCapped) == "" {
		process := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -d 1048576 && exec "$0" -test.v -test.run "$1"`, os.Args[0], t.Name())
		process.Env = append(os.Environ(), isCapped+"=1")
		if output, err := process.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
			t.Fatalf("%v: %.2000s", err, output)
		}
		return
	}

	const block, size = 512, 1_000_000
	// Without its last block, this is a header that only announces the next one.
	extended := headerOf(t, tar.Header{Name: "a", PAXRecords: map[string]string{"comment": strings.Repeat("x", size)}})
	for want, archive := range map[string][]byte{
		"the limit fileBytes": bomb(t, headerOf(t, tar.Header{Name: "a", Size: 2000 * size}), make([]byte, size)),
		"headers are larger":  bomb(t, nil, extended[:len(extended)-block]),
	} {
		cache, _ := newCache(t, transform.Limits{})
		from, _ := serveArchive(t, archive)
		if err := cache.Use(t.Context(), "source", from, func(*source.Source) {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
