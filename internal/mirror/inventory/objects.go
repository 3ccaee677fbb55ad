package inventory

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform"
)

// object is a Flux object that a job's output holds, or that a template or a chart in it makes.
type object struct {
	*yamledit.Node
	*stream
	// written is the object as kustomize built it, before substitution, or nil. index is that of its document.
	written *yamledit.Node
	index   int
}

// stream is one output of a job.
type stream struct {
	output transform.Output
	// unit is nil in a render.
	unit    *walk.Unit
	cluster string
	// isMade is set if a template or a chart makes the objects. Their URLs may then be those of their origins.
	isMade bool
	// secretFields has the paths of the fields that a secret value went into.
	secretFields []string
}

// objects returns the objects of some of Flux's kinds.
func (j Job) objects(kinds ...string) (objects []object) {
	if j.Units == nil {
		fields := vars.SecretFields(j.Changes)
		for _, output := range j.Outputs {
			objects = append(objects, (&stream{output: output, secretFields: fields}).objects(kinds)...)
		}
	}
	for _, u := range j.Units {
		if u.Result != nil {
			objects = append(objects, (&stream{output: u.Output, unit: u, cluster: u.Cluster, secretFields: vars.SecretFields(u.Result.Changes)}).objects(kinds)...)
		}
		objects = append(objects, (&stream{output: u.Made, unit: u, cluster: u.Cluster, isMade: true}).objects(kinds)...)
		if u.Release == nil || !u.Release.MakesFlux {
			continue
		}
		for _, rendered := range u.Release.Objects {
			output := transform.Output{Data: []byte(rendered.Text), Objects: 1, Secret: u.HasUntracedSecret || rendered.IsUntraced || rendered.Secret != nil}
			objects = append(objects, (&stream{output: output, unit: u, cluster: u.Cluster, isMade: true}).objects(kinds)...)
		}
	}
	return objects
}

func (s *stream) objects(kinds []string) (objects []object) {
	if s.output.Objects == 0 {
		return nil
	}
	for index, document := range yamledit.Split(yamledit.Decode(s.output.Data)) {
		if !slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(document.Text, kind) }) {
			continue
		}
		parsed, err := yamledit.Parse(document, yamledit.NoLimits())
		if err != nil || parsed.Root == nil {
			continue
		}
		o := object{stream: s, index: index}
		if s.unit != nil && s.unit.Built != nil && index < len(s.unit.Built.Objects) {
			o.written = s.unit.Built.Objects[index]
		}
		for _, o.Node = range kube.Objects(parsed.Root) {
			if t := kube.TypeOf(o.Node); slices.Contains(kinds, t.Kind) && t.IsFlux() && o.Get("metadata", "name") != nil {
				objects = append(objects, o)
			}
		}
	}
	return objects
}

// isSecret reports whether a secret value may have gone into a field of the object.
func (o object) isSecret(n *yamledit.Node) bool {
	return n != nil && o.output.Secret &&
		(o.unit != nil && (o.written == nil || o.unit.Secrets.In(n.Text())) || slices.Contains(o.secretFields, n.Path(o.Node)))
}

// place returns where the object was written. It has only the kind if the name may be secret.
func (o object) place() transform.Place {
	place := fault.At(o.output.Name, o.Position())
	if o.written != nil {
		place = o.unit.Built.Locate(o.written, kustomize.WholeNode)
	} else if o.unit != nil && o.unit.Object != nil {
		place = o.unit.Object.Place()
	}
	place.Object = kube.Name(o.Node)
	if o.isSecret(o.Get("metadata", "name")) || o.isSecret(o.Get("metadata", "namespace")) {
		place.Object = kube.TypeOf(o.Node).Kind
	}
	return place
}
