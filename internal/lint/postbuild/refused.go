package postbuild

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/internal/layout"
	"github.com/flux-transform/flux-transform/internal/yamledit"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// refusedPlaceholders returns the scalars of an object that hold a placeholder where the API server takes none.
func refusedPlaceholders(object *yamledit.Node, schemas *schema.Catalog) (refused []*yamledit.Node) {
	for n := range object.Scalars() {
		if !strings.Contains(n.Value, "${") {
			continue
		}
		if isChecked(n) || !n.IsKey() && !slices.Contains([]schema.Kind{schema.Unknown, schema.String}, typeOf(n, schemas).Kind()) {
			refused = append(refused, n)
		}
	}
	return refused
}

// typeOf returns the type of a value in an object, or in a patch that an object holds.
func typeOf(n *yamledit.Node, schemas *schema.Catalog) *schema.Type {
	t := layout.DeclaredTarget(n.Root().Enclosing().Parent().Get("target"), n.Root())
	typ := schema.Lookup(t.APIVersion, t.Kind, schemas)
	for _, step := range kube.StepsInObject(n) {
		if typ.Kind() == schema.List {
			typ = typ.Elem()
		} else {
			typ = typ.Field(step)
		}
	}
	return typ
}

// These match the paths of strings whose form the API server checks, and which no $ or { fits.
var (
	checkedInAll = regexp.MustCompile(`^(apiVersion|kind|metadata\.(name|generateName|namespace|labels\..*|finalizers\.#))$`)
	// checkedInBuiltIn is for the kinds of Kubernetes and its Gateway API.
	checkedInBuiltIn = regexp.MustCompile(`(^|\.)(` + strings.Join([]string{
		`(metadata\.labels|matchLabels|nodeSelector|spec\.selector)\..*`,
		`(rules\.#\.host|hosts\.#|hostnames\.#|hostname|subdomain|externalName)`,
		`(clusterIP|cidr|ip|(clusterIPs|externalIPs|loadBalancerSourceRanges|except|nameservers)\.#)`,
		`(containers|initContainers|ports|volumes|volumeMounts|listeners)\.#\.name`,
		`(configMapRef|secretRef|configMapKeyRef|secretKeyRef|service)\.(name|key)`,
		`(serviceAccountName|storageClassName|ingressClassName|priorityClassName|runtimeClassName|nodeName|topologyKey)`,
		`(protocol|pathType|imagePullPolicy|restartPolicy|dnsPolicy|concurrencyPolicy|externalTrafficPolicy|accessModes\.#)`,
		`spec\.(type|schedule|timeZone)`,
	}, "|") + `)$`)
	// freeText matches the maps in which a key may look like one of those fields.
	freeText      = regexp.MustCompile(`^(data|stringData|parameters)\.|(annotations|Attributes)\.`)
	checkedInFlux = regexp.MustCompile(`^spec\.(interval|retryInterval|timeout|commonMetadata\.labels\..*|(sourceRef|chartRef)\.kind)$`)
	// checkedKeys matches the maps whose keys are checked.
	checkedKeys = regexp.MustCompile(`^(metadata\.(labels|annotations)|data|stringData|binaryData)$`)
)

// isChecked reports whether the API server refuses a placeholder in a string.
func isChecked(n *yamledit.Node) bool {
	group := kube.TypeOf(n.Root()).Group()
	isBuiltIn := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") && !kube.TypeOf(n.Root()).IsCRD()
	if n.IsKey() {
		path := fieldPath(n.Parent())
		return checkedKeys.MatchString(path) && (isBuiltIn || strings.HasPrefix(path, "metadata."))
	}
	path := fieldPath(n)
	return checkedInAll.MatchString(path) || isBuiltIn && !freeText.MatchString(path) && checkedInBuiltIn.MatchString(path) ||
		strings.HasSuffix(group, ".toolkit.fluxcd.io") && checkedInFlux.MatchString(path)
}

// fieldPath joins the keys above a node by dots, with # for each index.
func fieldPath(n *yamledit.Node) string {
	var steps []string
	for ; n.Parent() != nil; n = n.Parent() {
		steps = append(steps, cmp.Or(n.Key().Text(), "#"))
	}
	slices.Reverse(steps)
	return strings.Join(steps, ".")
}
