package walk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/flux/kustomize"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/remote/fetch"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// fetchesAtOnce is how many tasks may wait for the network beside those that build.
const fetchesAtOnce = 8

// fetchable returns the object of a source that must be fetched, with its spec settled.
// It returns nil if the task is to wait, or after saying why the source cannot be had.
func (v *view) fetchable(k key, at *yamledit.Node, kinds ...kube.Ref) *Object {
	o, canFetch := v.get(k), slices.Contains(kinds, kindOf(k.Ref))
	if canFetch && v.walk.Fetcher != nil {
		o = v.need(k)
	}
	if v.waits() {
		return nil
	}
	why, supply := "its source is "+phrase(k.Ref), advice.Pass("source", k.Name+"=DIR")
	switch {
	case !canFetch:
		v.skip(at, why, "to follow it, %s", supply)
	case v.walk.Fetcher == nil && v.IsRelease(): // All releases get the same words, so that the report groups them.
		v.skip(at, "its chart is not in this repository", "to render it, %s, or %s with the name of its repository", advice.Pass("fetch", ""), advice.Option("source", "NAME=DIR"))
	case v.walk.Fetcher == nil:
		v.skip(at, why, "to follow it, %s or %s", advice.Pass("fetch", ""), advice.Option("source", k.Name+"=DIR"))
	case o == nil || kube.IsEncrypted(o.Node):
		v.skip(at, why+", which cannot be read in Git", "to follow it, %s", supply)
	default:
		settled, unknown := o.settled("url", "ref")
		if unknown == nil {
			return settled
		}
		v.skip(at, why+", whose spec depends on a variable that is not in Git", "pass the variable's value, or %s", supply)
	}
	return nil
}

// fetchSource returns the folder of a fetched source, or "".
func (v *view) fetchSource(ctx context.Context, k key, at *yamledit.Node) string {
	o := v.fetchable(k, at, gitKind, ociKind)
	if o == nil {
		return ""
	}
	var artifact fetch.Artifact
	var err error
	if ref := o.Spec("ref"); kindOf(k.Ref) == gitKind {
		artifact, err = v.walk.Fetcher.Git(ctx, fetch.GitRepository{
			URL: o.Spec("url").Text(), RecurseSubmodules: o.Spec("recurseSubmodules").Text() == "true",
			Commit: ref.Get("commit").Text(), Name: ref.Get("name").Text(), Tag: ref.Get("tag").Text(), SemVer: ref.Get("semver").Text(), Branch: ref.Get("branch").Text(),
		})
	} else {
		artifact, err = v.fetchOCI(ctx, o, o.Spec(), false)
	}
	if err != nil {
		v.fetchFailed(at, phrase(k.Ref), o, err)
	}
	v.fetched = artifact
	return artifact.Path
}

// fetchOCI fetches what the spec of an OCIRepository in o names.
func (v *view) fetchOCI(ctx context.Context, o *Object, spec *yamledit.Node, copiesLayer bool) (fetch.Artifact, error) {
	repository := ociRepository(spec)
	artifact, err := v.fetchAsFlux(ctx, o, spec, func(url string, insecure bool) (fetch.Artifact, error) {
		repository.URL, repository.Insecure, repository.CopyLayer = url, insecure, copiesLayer
		return v.walk.Fetcher.OCI(ctx, repository)
	})
	v.resolved(o, spec.Get("url").Text(), "", repository.SemVer, artifact)
	return artifact, err
}

func ociRepository(spec *yamledit.Node) fetch.OCIRepository {
	ref := spec.Get("ref")
	return fetch.OCIRepository{
		Digest: ref.Get("digest").Text(), SemVer: ref.Get("semver").Text(), SemVerFilter: ref.Get("semverFilter").Text(), Tag: ref.Get("tag").Text(),
		LayerMediaType: spec.Get("layerSelector", "mediaType").Text(),
	}
}

var fetchFixes = map[network.Kind]string{
	network.NotFound:    "check the URL, the name and the version",
	network.NotAllowed:  "log in to it with Git, Docker or Helm; a secretRef is not used",
	network.Unreachable: "check the network and the proxy, and run again",
	network.WrongDigest: "do not trust the server until you know why",
}

// fetchFailed adds the error of a fetch for v's object. from is the object with the URL, and may be nil.
func (v *view) fetchFailed(at *yamledit.Node, what string, from *Object, err error) {
	message := v.redact(from, fmt.Sprintf("cannot fetch %s for %s: %v", what, phrase(v.Object.Ref()), err))
	if failure, ok := errors.AsType[*network.Error](err); ok && failure.Kind == network.PastLimit {
		v.Faults.PastLimit(v.Object.Place(at), message, failure.Limit, failure.Max)
		return
	}
	v.Faults.Error(v.Object.Place(at), rules.Fetch, message, fetchFixes[network.KindOf(err)])
	if errors.Is(err, errAlsoInMirror) && network.KindOf(err) == network.Unreachable {
		fault.SetFix(v.Faults.Last(), "fill the mirror with %s where the origin can be reached, and let this machine read the mirror", advice.Command("copy", ""))
	}
}

// redact masks the secrets in a message about a fetch. from is the object with the URL, and may be nil.
func (v *view) redact(from *Object, message string) string {
	secrets := v.Secrets.Clone()
	secrets.AddAll(from.applier().Secrets)
	return secrets.Redact(message)
}

// fetchBase returns the zero Base without a Fetcher.
func (w *Walker) fetchBase(ctx context.Context, url string) (kustomize.Base, error) {
	if w.Fetcher == nil {
		return kustomize.Base{}, nil
	}
	artifact, err := w.Fetcher.Resource(ctx, url)
	if err != nil {
		return kustomize.Base{}, err
	}
	base, _ := fetch.ParseBase(url) // A plain file has no path within.
	return baseAt(artifact.Path, base.Path, nil)
}

// Resolved is the tag that a fetch has chosen for a range of versions.
type Resolved struct {
	// Source is the name of the object with the URL. Repository is that URL without oci://, with the name of a chart if there is one.
	Source, Repository string
	Range, Tag         string
}

// resolved notes what came of a fetch, unless it failed or may be secret. chart is empty unless the URL is that of a HelmRepository.
func (v *view) resolved(from *Object, url, chart, versions string, artifact fetch.Artifact) {
	repository, tag := strings.TrimPrefix(strings.TrimRight(url, "/"), "oci://"), artifact.Version
	if imageref.IsWeb(url) {
		repository = imageref.WebRepository(url)
		if version, err := semver.NewVersion(tag); err == nil {
			tag = version.String() // In a registry, Helm does not look for a range among tags such as v1.2.3.
		}
	}
	if artifact.Path != "" && tag != "" && !v.Secrets.In(versions) && !from.holdsSecret(cmp.Or(from.Spec("ref"), from.Spec("chart", "spec", "ref"))) {
		v.Resolved = append(v.Resolved, Resolved{from.Ref().Name, strings.TrimSuffix(repository+"/"+chart, "/"), versions, imageref.TagOfVersion(tag)})
	}
}
