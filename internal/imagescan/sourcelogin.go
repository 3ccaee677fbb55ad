package imagescan

import (
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// hostFields are the fields of a source's spec that are about the host in its URL, each with the value that says
// nothing. source-controller would use them on any host. Those that stay are not tied to one: a proxy belongs to the
// cluster's network, and the pull secrets of a service account name their hosts.
var hostFields = map[string]string{"secretRef": "", "certSecretRef": "", "provider": "generic", "insecure": "false", "passCredentials": "false"}

var keepsLogin = Miss("its login would go to the mirror, and cannot be taken out here", "write the mirror's URL and login there, or %s", skipImage)

func isHostField(key, value string) bool {
	neutral, ok := hostFields[key]
	return ok && (neutral == "" || value != neutral)
}

// hostFieldsOf returns the values of those fields, in their order. Merge keys may bring one in several times.
func hostFieldsOf(spec *yamledit.Node) (values []*yamledit.Node) {
	for key, value := range spec.AllEntries() {
		if !value.IsNull() && isHostField(key.Value, value.Text()) {
			values = append(values, value)
		}
	}
	return values
}

// dropHostFields takes the spec of a source whose URL has been mirrored from an address.
func (s *Scanner) dropHostFields(spec *yamledit.Node, address string) {
	hostOf := func(address string) string {
		host, _, _ := strings.Cut(address, "/")
		return imageref.CanonicalHost(host)
	}
	fields := hostFieldsOf(spec)
	if len(fields) == 0 || hostOf(address) == hostOf(strings.TrimPrefix(spec.Get("url").Text(), ociScheme)) {
		return
	}
	s.Removes(fields)
	for _, field := range fields {
		field.Remove()
	}
}

// hasHostField is hostFieldsOf for the source whose URL is at offset in text that is not YAML.
func hasHostField(text string, offset int) bool {
	before := text[:offset]
	indent, _, _ := strings.Cut(before[strings.LastIndexByte(before, '\n')+1:], "url:")
	after, _, _ := strings.Cut(text[offset:], "apiVersion:")
	source := before[max(0, strings.LastIndex(before, "apiVersion:")):] + after
	return slices.ContainsFunc(strings.Split(source, "\n"), func(line string) bool {
		key, value, _ := strings.Cut(strings.TrimPrefix(line, indent), ":")
		return isHostField(key, strings.TrimSpace(value))
	})
}
