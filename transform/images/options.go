package images

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
)

// Options say which images go where. The zero value changes nothing.
type Options struct {
	// Registry is the prefix for every image that Mirror does not cover: a
	// host, optionally with a path.
	Registry string `json:"registry,omitempty"`
	// Mirror maps an origin, which is a host with an optional path, to the
	// prefix that replaces it. The longest origin wins.
	Mirror map[string]string `json:"mirror,omitempty"`
	// Library adds library/ to one-part Docker Hub names.
	Library bool `json:"library,omitempty"`
	// KeepHost keeps the origin's host as the first path element after the prefix.
	KeepHost bool `json:"keepHost,omitempty"`
	// SkipImage lists globs of references to leave. In them, * also matches a slash.
	SkipImage []string `json:"skipImage,omitempty"`
	// ImagePath lists more fields that hold a reference, each as KIND:PATH.
	ImagePath []string `json:"imagePath,omitempty"`
	// OCISources also mirrors the oci:// URLs of Flux's sources.
	OCISources bool `json:"ociSources,omitempty"`
	// HTTPCharts turns each HelmRepository of HTTP into one of OCI in the mirror.
	HTTPCharts bool `json:"httpCharts,omitempty"`
	// PullSecret names the Secret that pods and sources log in to the mirror with. It must exist in their namespaces.
	PullSecret string `json:"pullSecret,omitempty"`
	// StrictImages turns each warning about an image that was left into an error.
	StrictImages bool `json:"strictImages,omitempty"`
}

// HasMirror reports whether the options send any image elsewhere.
func (o Options) HasMirror() bool { return o.Registry != "" || len(o.Mirror) > 0 }

var scheme = regexp.MustCompile(`^\w+://`)

// checkPrefix returns a prefix or an origin without its trailing slash.
func checkPrefix(what, prefix string) (string, error) {
	trimmed := strings.TrimRight(prefix, "/")
	if isPrefix(trimmed) {
		return trimmed, nil
	}
	mended := strings.ToLower(strings.Join(strings.Fields(prefix), ""))
	mended = strings.Trim(scheme.ReplaceAllString(mended, ""), "/")
	if _, afterLogin, ok := strings.Cut(mended, "@"); ok && isPrefix(afterLogin) {
		return "", fmt.Errorf("the %s holds credentials; write %q and use an image pull secret", what, afterLogin)
	}
	if isPrefix(mended) {
		return "", fmt.Errorf("the %s %q is not a host with an optional lower-case path; write %q", what, prefix, mended)
	}
	if onHub := imageref.DockerHub + "/" + mended; isPrefix(onHub) {
		host, path, _ := strings.Cut(mended+"/", "/")
		return "", fmt.Errorf("the %s %q would be read as an account on Docker Hub; write %q for that, or %q for a host",
			what, prefix, onHub, strings.TrimSuffix(host+":443/"+path, "/"))
	}
	return "", fmt.Errorf("the %s %q is not a host with an optional path, such as registry.example.com:5000/mirror", what, prefix)
}

func isPrefix(prefix string) bool {
	return imageref.IsPrefix(prefix) && !strings.ContainsAny(prefix, "${<")
}
