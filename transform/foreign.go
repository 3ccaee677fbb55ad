package transform

import (
	"slices"
	"sync"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/placeholder"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// foreign tells which placeholders at a place are certainly meant for another program.
type foreign struct {
	// mutationTokens are those of the object's apply-time-mutation annotation.
	mutationTokens []string
	// env, if set, gives the names in the env of the container whose command this is.
	env                  func() map[string]bool
	inCRD, inDescription bool
}

func foreignOf(object *yamledit.Node) foreign {
	f := foreign{inCRD: kube.TypeOf(object).IsCRD()}
	annotation := annotationOf(object)
	if annotation.Text() == "" {
		return f
	}
	// An annotation that does not parse has no tokens, and its placeholders are reported.
	if mutations, err := annotation.ParseEmbedded(yamledit.Source{Text: annotation.Value, Line: 1}); err == nil {
		for _, mutation := range mutations.Root.Items() {
			f.mutationTokens = append(f.mutationTokens, mutation.Get("token").Text())
		}
	}
	return f
}

// enter returns the foreign for the value under a key of a mapping.
func (f foreign) enter(mapping *yamledit.Node, key string) foreign {
	switch key {
	case "description":
		f.inDescription = f.inCRD && mapping.Get(key).Is(yamledit.Scalar)
	case "command", "args", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle":
		if env := mapping.Get("env"); env != nil {
			f.env = sync.OnceValue(func() map[string]bool { return namesIn(env) })
		}
	}
	return f
}

func (f foreign) isMutationToken(token placeholder.Token) bool {
	return slices.Contains(f.mutationTokens, token.Text)
}

// owns reports whether a placeholder that we cannot evaluate is meant for a shell or a reader.
func (f foreign) owns(token placeholder.Token) bool {
	return f.inDescription || token.Name != "" && f.env != nil && f.env()[token.Name]
}

func namesIn(env *yamledit.Node) map[string]bool {
	names := map[string]bool{}
	for _, entry := range env.Items() {
		names[entry.Get("name").Text()] = true
	}
	for key := range env.Entries() { // Helm values often write env as a map.
		names[key.Value] = true
	}
	return names
}
