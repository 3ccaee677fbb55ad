package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// DefaultKubeVersion is the version of the Kubernetes libraries in this program.
const DefaultKubeVersion = "1.37.0"

// withoutPatch matches a version such as 1.34. That of a cluster has a third number, and charts count on it.
var withoutPatch = regexp.MustCompile(`^(v?\d+\.\d+)([-+].*)?$`)

// oldKubeVersion returns the oldest version of Kubernetes that the chart accepts, and that a cluster may still run.
// If two numbers are given, only the third differs.
func (r *Renderer) oldKubeVersion() common.KubeVersion {
	if r.release.KubeVersion != "" {
		other, _ := common.ParseKubeVersion(withoutPatch.ReplaceAllString(r.release.KubeVersion, "$1.1$2")) // capabilities has parsed it.
		return *other
	}
	for minor := 30; ; minor++ {
		version := common.KubeVersion{Version: fmt.Sprintf("v1.%d.1", minor), Major: "1", Minor: strconv.Itoa(minor)}
		if version.Minor == r.cluster.KubeVersion.Minor || chartutil.IsCompatibleRange(cmp.Or(r.chart.Metadata.KubeVersion, "*"), version.Version) {
			return version
		}
	}
}

// capabilities returns those of a real cluster, which unlike `helm template` has kinds, and no alpha or beta versions.
func (r *Renderer) capabilities() (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion(withoutPatch.ReplaceAllString(cmp.Or(r.release.KubeVersion, DefaultKubeVersion), "$1.0$2"))
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes version: %w", err)
	}
	if wanted := r.chart.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version.String()) {
		return nil, fmt.Errorf("%w %s, not %s", ErrKubeVersion, wanted, version.Version)
	}
	served := append([]string{"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService"}, r.release.APIVersions...)
	for t := range scheme.Scheme.AllKnownTypes() {
		if strings.Trim(t.Version, digits) == "v" {
			served = append(served, t.GroupVersion().String(), t.GroupVersion().String()+"/"+t.Kind)
		}
	}
	for _, text := range r.CRDs() {
		if r.asksForGroupIn(text) {
			for _, crd := range yamledit.Roots(text, yamledit.DefaultLimits()) {
				served = append(served, ServedBy(crd)...)
			}
		}
	}
	slices.Sort(served)
	return &common.Capabilities{KubeVersion: *version, APIVersions: slices.Compact(served), HelmVersion: common.DefaultCapabilities.HelmVersion}, nil
}

// ErrKubeVersion says that a chart is for other versions of Kubernetes.
var ErrKubeVersion = errors.New("it needs Kubernetes")

// CRDs returns the files in crds/, which Helm installs first and as they are.
func (r *Renderer) CRDs() (texts []string) {
	if r.release.SkipsCRDs {
		return nil
	}
	for _, crd := range r.chart.CRDObjects() {
		texts = append(texts, string(crd.File.Data))
	}
	return texts
}

var groupName = regexp.MustCompile(`^"?:\s*["']?([\w-]+\.[\w.-]+)`)

// asksForGroupIn reports whether a template may ask for the API group of some CRDs. Parsing those can take long.
func (r *Renderer) asksForGroupIn(crds string) bool {
	for after := range strings.SplitSeq(crds, "group") {
		match := groupName.FindStringSubmatch(after)
		if match == nil {
			continue
		}
		for _, template := range r.Templates() {
			if bytes.Contains(template.Text, []byte("APIVersions")) && bytes.Contains(template.Text, []byte(match[1])) {
				return true
			}
		}
	}
	return false
}

// ServedBy returns the API versions that a CustomResourceDefinition adds, with and without its kind.
func ServedBy(crd *yamledit.Node) (served []string) {
	if !kube.TypeOf(crd).IsCRD() {
		return nil
	}
	for _, version := range crd.Get("spec", "versions").Items() {
		if version.Get("served").Text() != "false" {
			name := crd.Get("spec", "group").Text() + "/" + version.Get("name").Text()
			served = append(served, name, name+"/"+crd.Get("spec", "names", "kind").Text())
		}
	}
	return served
}
