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

// recall replays an exchange. Each question for a schema is an entry too, and the next key depends on the schema.
func (m *Memory) recall(ctx context.Context, key string, fetch func(context.Context, string) []byte) (answer, bool) {
	for {
		var a answer
		data, found := m.cache.Get(key)
		if !found || gob.NewDecoder(bytes.NewReader(data)).Decode(&a) != nil {
			return answer{}, false
		}
		if a.WantsSchema == "" {
			return a, true
		}
		key = keyAfter(key, fetch(ctx, a.WantsSchema))
	}
}

// keep gives up on any error, which only costs the next run a render.
func (m *Memory) keep(key string, a answer) {
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(a) == nil {
		_ = m.cache.Put(key, data.Bytes())
	}
}

// keyAfter returns the key of what a worker says once it has been given a schema.
func keyAfter(key string, schema []byte) string {
	return cache.Key(key, fmt.Sprintf("%x", sha256.Sum256(schema)))
}

// exchange returns the answer to an order, from the cache if it is there.
func (r *rendering) exchange(ctx context.Context, pool *worker.Pool, o order) (answer, error) {
	if !r.mayBeKept(o.Release) {
		return r.ask(ctx, pool, o, r.fetchSchema)
	}
	// A build with a mirror is most of the way to the objects, and with them its entry also serves the next diff.
	o.Options.KeepsObjects = o.Options.KeepsObjects || r.Images.HasMirror() && !r.ListsOnly
	key, err := r.keyOf(o)
	if err != nil {
		return answer{}, err
	}
	if a, found := r.Memory.recall(ctx, key, r.fetchSchema); found {
		return a, nil
	}
	a, err := r.ask(ctx, pool, o, func(ctx context.Context, url string) []byte {
		schema := r.fetchSchema(ctx, url)
		r.Memory.keep(key, answer{WantsSchema: url})
		key = keyAfter(key, schema)
		return schema
	})
	if err == nil {
		r.Memory.keep(key, a)
	}
	return a, err
}

// mayBeKept is false for a release with a secret: even the hash of one would let a guess be checked.
func (r *rendering) mayBeKept(release helm.Release) bool {
	isSecret := func(from helm.ValuesFrom) bool { return from.Secret || r.Secrets.In(from.Text) }
	return r.Memory != nil && len(release.Secrets) == 0 && len(r.secretsIn(r.Release)) == 0 && !slices.ContainsFunc(release.ValuesFrom, isSecret)
}

// keyOf covers the whole order, so that a new field of it cannot be forgotten.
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
