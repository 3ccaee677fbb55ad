// Package policy writes a MutatingAdmissionPolicy that gives new pods the mirror's images and its pull secret.
//
// The API server cannot call images.Mirror, so policy.yaml.tmpl spells its rules in CEL. A property test in test/e2e
// holds the two together.
package policy

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/Masterminds/semver/v3"
	"github.com/distribution/reference"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform/images"
)

//go:embed policy.yaml.tmpl
var source string

// fields are what the template is filled with.
type fields struct {
	images.Options
	Version, OptOutKey, OptOutValue string
	ContainerLists, DockerHub       []string
	// Routes has the longest origin first. An origin ends in a slash, except the empty one, which takes all that is left.
	Routes []route
	// Valid, Host and Skipped are regular expressions.
	Valid, Host, Skipped string
}

type route struct{ Origin, Prefix string }

// YAML returns the policy and its binding, for options that images.New accepts. An empty kubeVersion stands for the latest.
func YAML(options images.Options, kubeVersion string) (string, error) {
	version, err := apiVersion(kubeVersion)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = template.Must(template.New("").Funcs(template.FuncMap{"cel": celString}).Parse(source)).Execute(&text, fields{
		Options: options, Version: version, OptOutKey: kube.ImagesKey, OptOutValue: kube.Disabled,
		ContainerLists: []string{"initContainers", "containers", "ephemeralContainers"},
		DockerHub:      imageref.DockerHubAliases, Routes: routesOf(options),
		Valid:   `^` + reference.NameRegexp.String() + `(:` + reference.TagRegexp.String() + `)?(@sha(256:[a-f0-9]{64}|384:[a-f0-9]{96}|512:[a-f0-9]{128}))?\z`,
		Host:    `^` + reference.DomainRegexp.String() + `/`,
		Skipped: imageref.Globs(options.SkipImage...),
	})
	return text.String(), err
}

// apiVersion returns the version of admissionregistration.k8s.io in which a release of Kubernetes serves the policy.
func apiVersion(kubeVersion string) (string, error) {
	const beta, stable = 34, 36
	if kubeVersion == "" {
		return "v1", nil
	}
	switch version, err := semver.NewVersion(kubeVersion); {
	case err != nil:
		return "", fmt.Errorf("--kube-version: %q is not a version, such as 1.34", kubeVersion)
	case version.Major() > 1, version.Major() == 1 && version.Minor() >= stable:
		return "v1", nil
	case version.Major() == 1 && version.Minor() >= beta:
		return "v1beta1", nil
	default:
		return "", fmt.Errorf("--kube-version: the policy needs Kubernetes 1.%d or later, not %s", beta, kubeVersion)
	}
}

func routesOf(options images.Options) (routes []route) {
	for origin, prefix := range options.Mirror {
		routes = append(routes, route{imageref.CanonicalPrefix(origin), strings.TrimRight(prefix, "/") + "/"})
	}
	if options.Registry != "" {
		routes = append(routes, route{"", strings.TrimRight(options.Registry, "/") + "/"})
	}
	slices.SortFunc(routes, func(a, b route) int { return cmp.Or(len(b.Origin)-len(a.Origin), cmp.Compare(a.Origin, b.Origin)) })
	return slices.Compact(routes)
}

// celString returns a CEL literal for text in UTF-8. It is one line of ASCII, so it cannot end a YAML block, and it has no $
// for Flux to substitute. CEL knows each of Go's escapes.
func celString(text string) string {
	return strings.ReplaceAll(strconv.QuoteToASCII(text), "$", `\x24`)
}
