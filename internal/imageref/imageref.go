// Package imageref splits image references, also ones that hold a template.
package imageref

import (
	_ "crypto/sha256" // The digest grammar only knows the hashes that are linked in.
	_ "crypto/sha512"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

// DockerHub is the host of a reference that names none.
const DockerHub = "docker.io"

// DockerHubAliases are the other names of that host.
var DockerHubAliases = []string{"index.docker.io", "registry-1.docker.io", "registry.hub.docker.com"}

// Errors of Parse.
var (
	ErrInvalid = errors.New("it is not a valid image reference")
	// ErrTemplate means that a template decides the host.
	ErrTemplate = errors.New("its host is still a placeholder")
)

// Ref is a reference in three parts, each as written.
type Ref struct {
	// Host is empty if the reference names none.
	Host string
	Path string
	// Version is ":tag", "@digest", both, or empty.
	Version string
}

var (
	// templatePattern matches {{ x }} of Go and Argo, ${x} and $x of Flux and the shell, $(x) of Tekton
	// and Kubernetes, and << x >> of a ResourceSet.
	templatePattern = regexp.MustCompile(`\$?\{\{.*?\}\}|\$\{(?:[^{}\n]|\{[^{}\n]*\})*\}|\$\([^()\n]*\)|\$[A-Za-z_]\w*|<<[^<>\n]*>>`)
	templateDigest  = regexp.MustCompile(`@.*\x00.*$`)
	maskedRun       = regexp.MustCompile(`\x00+`)
	hostPattern     = regexp.MustCompile(`^` + reference.DomainRegexp.String() + `$`)
)

// TagOfVersion returns the tag of a chart's version. A tag cannot hold a plus sign, so Helm writes an underscore.
func TagOfVersion(version string) string { return strings.ReplaceAll(version, "+", "_") }

// VersionOfTag is the reverse of TagOfVersion.
func VersionOfTag(tag string) string { return strings.ReplaceAll(tag, "_", "+") }

// MaskTemplates overwrites each template in text with filler, byte for byte.
func MaskTemplates(text, filler string) string {
	if !strings.Contains(text, "$") && !strings.Contains(text, "{{") && !strings.Contains(text, "<<") {
		return text
	}
	return templatePattern.ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat(filler, len(match)) })
}

// Parse splits a reference. A template may stand in its path or version.
func Parse(text string) (Ref, error) {
	masked := MaskTemplates(text, "\x00")
	first, _, hasSlash := strings.Cut(masked, "/")
	deciding := first
	if end := strings.IndexAny(first, ":@"); end >= 0 && !hasSlash {
		deciding = first[:end]
	}
	if strings.Contains(deciding, "\x00") {
		return Ref{}, ErrTemplate
	}

	var ref Ref
	start := 0
	if hasSlash && IsHost(first) {
		ref.Host, start = first, len(first)+1
	}
	end := len(text)
	if length := strings.IndexAny(masked[start:], ":@"); length >= 0 {
		end = start + length
	}
	ref.Path, ref.Version = text[start:end], text[end:]

	if strings.Contains(masked, "\x00") {
		// A template may be far longer than what it stands for.
		masked = maskedRun.ReplaceAllString(templateDigest.ReplaceAllString(masked, ""), "x")
	}
	if !isValid(masked) {
		return Ref{}, ErrInvalid
	}
	return ref, nil
}

// usualReference is the part of the grammar that most references keep to. It is matched several times faster.
var usualReference = regexp.MustCompile(`^[a-z0-9]+(?:[./-][a-z0-9]+)*(?::\w[\w.-]*)?$`)

func isValid(text string) bool {
	const longestTag = 128
	if len(text) <= longestTag && usualReference.MatchString(text) {
		return true
	}
	_, err := reference.Parse(text)
	return err == nil
}

// Of splits text that need not be a valid reference. If it is none, all of it becomes the path.
func Of(text string) Ref {
	if ref, err := Parse(text); err == nil {
		return ref
	}
	return Ref{Path: text}
}

// HasHost reports whether text is a reference that names its registry.
func HasHost(text string) bool { return Of(text).Host != "" }

// HasVersion reports whether text is a reference with a tag or a digest.
func HasVersion(text string) bool { return Of(text).Version != "" }

// HasTemplate reports whether a template or a placeholder stands in text.
func HasTemplate(text string) bool { return MaskTemplates(text, "\x00") != text }

// IsPrefix reports whether text is a host, perhaps with a path, that a name can follow.
func IsPrefix(text string) bool {
	ref := Of(text + "/name")
	return ref.Host != "" && ref.Version == ""
}

// IsHost reports whether a container runtime takes a reference's first element for a registry.
func IsHost(element string) bool {
	looksLikeOne := strings.ContainsAny(element, ".:") || element == "localhost" || element != strings.ToLower(element)
	return looksLikeOne && hostPattern.MatchString(element)
}

// CanonicalHost gives all spellings of one registry the same name.
func CanonicalHost(host string) string {
	if host = strings.ToLower(host); host == "" || slices.Contains(DockerHubAliases, host) {
		return DockerHub
	}
	return host
}

var addressHost = regexp.MustCompile(`^(?:\w+://)?(?:[^/]*@)?((?:[\w.-]+|\[[\w:]+\])(?::\d+)?)(?:/|:/?[^/]|$)`)

// HostOf returns the canonical host of a URL or an endpoint, without its login. It returns "" if there is none.
func HostOf(address string) string {
	if match := addressHost.FindStringSubmatch(address); match != nil {
		return CanonicalHost(match[1])
	}
	return ""
}

// CanonicalPrefix returns how the canonical names below a host, perhaps with a path, start. It ends in a slash.
func CanonicalPrefix(prefix string) string {
	host, path, _ := strings.Cut(strings.TrimRight(prefix, "/")+"/", "/")
	return CanonicalHost(host) + "/" + path
}

// Globs returns a regular expression for what any of the globs matches. In them, * also matches a slash.
func Globs(globs ...string) string {
	quoted := make([]string, len(globs))
	for i, glob := range globs {
		quoted[i] = strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob))
	}
	return `^(?:` + strings.Join(quoted, "|") + `)\z`
}

// IsOfficial reports whether r is a one-part name on Docker Hub, which stands for library/name.
func (r Ref) IsOfficial() bool {
	return CanonicalHost(r.Host) == DockerHub && !strings.Contains(r.Path, "/") && !HasTemplate(r.Path)
}

// Name returns the reference as written, without its version.
func (r Ref) Name() string {
	if r.Host == "" {
		return r.Path
	}
	return r.Host + "/" + r.Path
}

// CanonicalName returns the one name of the repository, such as docker.io/library/redis.
func (r Ref) CanonicalName() string {
	if r.IsOfficial() {
		return DockerHub + "/library/" + r.Path
	}
	return CanonicalHost(r.Host) + "/" + r.Path
}

// A Helm repository of HTTP is listed by its URL, and a chart in it as URL/NAME:TAG.

// CutWeb returns text without its http:// or https://, and reports whether it had that.
func CutWeb(text string) (address string, isWeb bool) {
	scheme, address, _ := strings.Cut(text, "://")
	if scheme = strings.ToLower(scheme); scheme != "http" && scheme != "https" || address == "" {
		return text, false
	}
	return address, true
}

// IsWeb reports whether text names a Helm repository of HTTP, or a chart in one.
func IsWeb(text string) bool {
	_, isWeb := CutWeb(text)
	return isWeb
}

// WebRepository returns the URL by which a Helm repository of HTTP is listed. It has no login, query or final slash.
func WebRepository(url string) string {
	address, _ := CutWeb(url)
	scheme := strings.TrimSuffix(url, address)
	address, _, _ = strings.Cut(address, "?")
	host, path, _ := strings.Cut(address, "/")
	return strings.TrimRight(scheme+host[strings.LastIndexByte(host, '@')+1:]+"/"+path, "/")
}

// SplitWebChart splits URL/NAME:TAG.
func SplitWebChart(reference string) (repository, name, tag string) {
	end := strings.LastIndexByte(reference, '/')
	name, tag, _ = strings.Cut(reference[end+1:], ":")
	return reference[:max(0, end)], name, tag
}
