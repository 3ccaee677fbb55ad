package chart

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/cache"
	"github.com/flux-transform/flux-transform/internal/flux/chart/helm"
	"github.com/flux-transform/flux-transform/internal/flux/chart/relocate"
	"github.com/flux-transform/flux-transform/internal/worker"
)

// Memory keeps what workers have answered, for later runs. An answer has no position, so a release may move.
type Memory struct {
	cache   *cache.Cache
	program string
}

// NewMemory returns nil if the program cannot tell its own answers from those of another version.
func NewMemory(c *cache.Cache) *Memory {
	program := cache.Program()
	if program == "" {
		return nil
	}
	return &Memory{c, cache.Key(program)}
}

// ask returns the answer to an order, from the cache if it is there.
func (r *rendering) ask(ctx context.Context, pool *worker.Pool, o order) (a answer, err error) {
	key := ""
	if r.mayBeKept(o.Release) {
		// A build with a mirror is most of the way to the objects, and with them its entry also serves the next diff.
		if r.Images.HasMirror() && !r.ListsOnly {
			o.Options.Keeps = relocate.ComparableObjects
		}
		if key, err = r.keyOf(o); err != nil {
			return answer{}, err
		}
		if data, found := r.Memory.cache.Get(key); found && gob.NewDecoder(bytes.NewReader(data)).Decode(&a) == nil {
			return a, nil
		}
	}
	if r.OnRender != nil {
		defer r.OnRender()()
	}
	a, err = task.Call(ctx, pool, fault.WorkerLimits(r.Limits), o)
	var data bytes.Buffer
	if err == nil && key != "" && gob.NewEncoder(&data).Encode(a) == nil {
		_ = r.Memory.cache.Put(key, data.Bytes()) // A failure only costs the next run a render.
	}
	return a, err
}

// mayBeKept reports whether the cache may hold the answer. It must not for a release with a secret: even the hash of one would let a guess be checked.
func (r *rendering) mayBeKept(release helm.Release) bool {
	isSecret := func(from helm.ValuesFrom) bool { return from.Secret || r.Secrets.In(from.Text) }
	return r.Memory != nil && len(release.Secrets) == 0 && len(r.secretsIn(r.Release)) == 0 && !slices.ContainsFunc(release.ValuesFrom, isSecret)
}

// keyOf returns the cache key of an order. It covers the whole order, so that a new field of it cannot be forgotten.
func (r *rendering) keyOf(o order) (string, error) {
	o.Release.Chart = helm.Chart{}
	described, err := json.Marshal(o)
	parts := []string{r.Memory.program, r.Chart.digest(), fmt.Sprint(fault.WorkerLimits(r.Limits)), string(described)}
	for _, from := range o.Release.ValuesFrom {
		parts = append(parts, from.Text) // JSON drops bytes that are not UTF-8.
	}
	return cache.Key(parts...), err
}

func digestOf(c helm.Chart) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		fmt.Fprintf(hash, "file %q %x\n", name, sha256.Sum256(c.Files[name]))
	}
	for _, subchart := range c.Subcharts {
		fmt.Fprintf(hash, "subchart %s\n", digestOf(subchart))
	}
	fmt.Fprintf(hash, "%q %q", c.Version, c.ValuesFiles)
	return fmt.Sprintf("%x", hash.Sum(nil))
}
