package walk_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/testkit"
	"github.com/flux-transform/flux-transform/internal/worker"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// randomTree is a repository of Kustomizations that apply each other, and that pass on variables by way of ConfigMaps,
// ArtifactGenerators and ResourceSets. A value comes only from a folder with a lower number, so the tree settles.
type randomTree struct {
	// children has the objects of each folder, which are written in any order.
	children map[string][]string
	// values has what each folder's ConfigMap must hold in the end.
	values []string
}

func newRandomTree(random *rand.Rand) randomTree {
	tree := randomTree{children: map[string][]string{"cluster": {configMap("start", "s")}}}
	add := func(folder, object string) { tree.children[folder] = append(tree.children[folder], object) }
	anyEarlier := func(i int) string {
		if n := random.IntN(i + 1); n < i {
			return fmt.Sprint("k", n)
		}
		return "cluster"
	}
	for i := range 2 + random.IntN(8) {
		name, giver, value := fmt.Sprint("k", i), "start", "s"
		if n := random.IntN(i + 1); n < i {
			giver, value = fmt.Sprint("k", n), tree.values[n]
		}
		tree.values = append(tree.values, value+name)
		add(name, configMap(name, "${v}"+name))
		k := kustomization(name, from(giver))
		switch random.IntN(3) {
		case 0:
			k = strings.Replace(k, "GitRepository, name: flux-system", "ExternalArtifact, name: "+name, 1)
			add(anyEarlier(i), fmt.Sprintf("---\n{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: %s}, spec: {"+
				"sources: [{alias: git, kind: GitRepository, name: flux-system}], artifacts: [{name: %[1]s, copy: [{from: '@git/%[1]s/**', to: '@artifact/%[1]s/'}]}]}}\n", name))
		case 1:
			k = fmt.Sprintf("---\n{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: %s}, spec: {resources: [%s]}}\n", name, strings.TrimSpace(k[4:]))
		}
		add(anyEarlier(i), k)
	}
	return tree
}

// walk writes the objects in a random order, which decides that of the work. It returns all that is built, sorted, with the faults.
func (tree randomTree) walk(t *testing.T, random *rand.Rand, pool *worker.Pool) string {
	t.Helper()
	var archive strings.Builder
	for _, folder := range slices.Sorted(maps.Keys(tree.children)) {
		objects := slices.Clone(tree.children[folder])
		random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		archive.WriteString("-- " + folder + "/a.yaml --\n" + strings.Join(objects, ""))
	}
	root := testkit.WriteTree(t, archive.String())
	walker := &walk.Walker{Builder: &kustomize.Builder{Workers: pool, Base: root}, Root: root, Dir: "cluster", Recursive: true}
	var parts []string
	for _, u := range walker.Walk(t.Context(), transform.Options{}).Units {
		for _, document := range yamledit.Split(string(u.Output.Data)) {
			parts = append(parts, u.Folder+": "+string(yamledit.FirstRoot(document.Text).JSON()))
		}
		if u.Faults != nil || u.Result != nil && u.Result.Diagnostics != nil {
			t.Fatalf("%s has the faults %v %v in\n%s", u.Folder, u.Faults, u.Result, &archive)
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}

func TestTheResultDependsOnNeitherOrderNorWorkers(t *testing.T) {
	one, several := worker.NewPool(1), worker.NewPool(4)
	defer one.Close()
	defer several.Close()
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		tree := newRandomTree(random)
		first := tree.walk(t, random, one)
		for i, value := range tree.values {
			if want := fmt.Sprintf(`flux-system/k%d: {"apiVersion":"v1","data":{"v":%q}`, i, value); !strings.Contains(first, want) {
				t.Fatalf("seed %d: %s is not in\n%s", seed, want, first)
			}
		}
		for _, pool := range []*worker.Pool{one, several, several} {
			if other := tree.walk(t, random, pool); other != first {
				t.Fatalf("seed %d gives\n%s\nand then\n%s", seed, first, other)
			}
		}
	}
}
