package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Reference names an image or an artifact. All spellings of one reference give equal values.
type Reference struct {
	// Name is the repository with its host, such as docker.io/library/redis.
	Name string
	// Tag and Digest may both be empty, or both be set. The digest decides.
	Tag, Digest string
}

// ParseReference reads a reference as a container runtime does, with or without oci://.
func ParseReference(text string) (Reference, error) {
	bare := strings.TrimPrefix(text, "oci://")
	ref, err := imageref.Parse(bare)
	if err == nil {
		_, err = reference.Parse(bare) // No placeholder may be left.
	}
	if err == nil {
		host, _, _ := strings.Cut(ref.CanonicalName(), "/")
		_, err = name.NewRegistry(host)
	}
	if err != nil {
		return Reference{}, network.About(network.Redact(text), imageref.ErrInvalid)
	}
	tag, digest, _ := strings.Cut(ref.Version, "@")
	return Reference{Name: ref.CanonicalName(), Tag: strings.TrimPrefix(tag, ":"), Digest: digest}, nil
}

// namesOf returns the repositories of those references that are valid, sorted and without repeats.
func namesOf(references []string) (names []string) {
	for _, text := range references {
		if ref, err := imageref.Parse(text); err == nil {
			names = append(names, ref.CanonicalName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r Reference) String() string {
	text := r.Name
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Digest != "" {
		text += "@" + r.Digest
	}
	return text
}

// version returns the tag or digest that a runtime asks for.
func (r Reference) version() string { return cmp.Or(r.Digest, r.Tag, "latest") }

func isDigest(version string) bool { return strings.Contains(version, ":") }
