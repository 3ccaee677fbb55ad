package helm

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// The values of postRenderStrategy beside the default, combined.
const (
	NoHooks  = "nohooks"
	separate = "separate"
)

// PostRender runs one post-renderer on what Render has returned.
func (r *Renderer) PostRender(manifests []Manifest, p PostRenderer) ([]Manifest, error) {
	first := slices.IndexFunc(manifests, func(m Manifest) bool { return m.IsTwin })
	if first < 0 {
		return r.runByStrategy(manifests, p)
	}
	// kustomize takes each object only once.
	install, installErr := r.runByStrategy(manifests[:first], p)
	twins, err := r.runByStrategy(manifests[first:], p)
	for i := range twins {
		twins[i].IsTwin = true
	}
	return append(install, twins...), cmp.Or(installErr, err)
}

func (r *Renderer) runByStrategy(manifests []Manifest, p PostRenderer) ([]Manifest, error) {
	strategy := r.release.PostRenderStrategy
	if strategy != NoHooks && strategy != separate {
		return p.run(manifests)
	}
	var hooks, others []Manifest
	for _, m := range manifests {
		if m.Hook != "" {
			hooks = append(hooks, m)
		} else {
			others = append(others, m)
		}
	}
	others, err := p.run(others)
	if err == nil && strategy == separate {
		hooks, err = p.run(hooks)
	}
	return append(others, hooks...), err
}

func (p PostRenderer) run(manifests []Manifest) ([]Manifest, error) {
	if len(manifests) == 0 {
		return nil, nil
	}
	const input = "helm-output.yaml"
	var stream strings.Builder
	for _, m := range manifests {
		stream.WriteString("---\n" + m.Text)
	}
	kustomization, err := json.Marshal(struct {
		PostRenderer
		Resources []string `json:"resources"`
	}{p, []string{input}})
	files := filesys.MakeFsInMemory()
	if err := errors.Join(err, files.WriteFile(input, []byte(stream.String())), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, err
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}
	output, err := resources.AsYaml()
	return split("a post-renderer", string(output)), err
}
