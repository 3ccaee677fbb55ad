package imagescan

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// promise is how strongly a place says that its value is an image.
type promise uint8

const (
	// anywhere promises nothing: the value needs a version, and a host that looks like a registry's.
	anywhere promise = iota
	// setting is an env value, an argument, a parameter or ConfigMap data: the value needs a host and a version.
	setting
	// hinted has "image" somewhere in its name: a version is enough.
	hinted
	// named is called an image: a host or a version is enough.
	named
	// certain is pulled, whatever it looks like.
	certain
)

var (
	registryHost = regexp.MustCompile(`(^|[.-])(docker|ghcr|quay|gcr|ecr|azurecr|nvcr|mcr|icr|ocir|lscr|cgr|xpkg|cr|oci|reg|registry|` +
		`harbor|artifactory|jfrog|nexus|hub|images|containers|mirror)[.:-]|\.pkg\.dev$|:500\d$`)
	publicRegistry = regexp.MustCompile(`^((docker|quay|ghcr|nvcr|(\w+\.)?gcr)\.io|registry\.k8s\.io|public\.ecr\.aws|mcr\.microsoft\.com)$`)
	// officialImages are names on Docker Hub that mean nothing else; ubuntu could be a machine's.
	officialImages = setOf("alpine bash busybox caddy docker golang gradle haproxy httpd mariadb maven memcached mongo mysql nats nginx " +
		"node openjdk perl php postgres python rabbitmq redis ruby rust traefik zookeeper")
	// otherHost matches the domains that start labels, resource names and import paths.
	otherHost  = regexp.MustCompile(`(^|\.)kubernetes\.io$|^(github\.com|gitlab\.com|bitbucket\.org|golang\.org|nvidia\.com|amd\.com)$`)
	otherTag   = regexp.MustCompile(`^:(NoSchedule|PreferNoSchedule|NoExecute|true|false|ro|rw)$`)
	portTag    = regexp.MustCompile(`^:(\d{4,5}|80|443)$`)
	otherValue = regexp.MustCompile(`^(?i:(ami-[0-9a-f]+|true|false|enabled|disabled|latest|none|null|default|[\d.:]+)$|/|\./|data:|arn:|urn:|sha256:|projects/|\.?(metadata|spec|status)\.[^/:]*$)`)

	fileExtensions = setOf(".png .jpg .jpeg .gif .svg .webp .ico .iso .img .qcow2 .raw .vhd .vhdx .vmdk .ova .gz .xz .tar .zip .yaml .yml .json .txt")
)

func isNoImage(text string) bool {
	return strings.Contains(text, "://") || fileExtensions[strings.ToLower(path.Ext(text))] || otherValue.MatchString(text)
}

// isFieldPath reports whether a list that is called an image is a path into an object, such as [status, image].
func (p place) isFieldPath(list *yamledit.Node) bool {
	if p.promise == certain || len(list.Items()) == 0 || !mentionsImage(p.label) ||
		slices.ContainsFunc(list.Items(), func(item *yamledit.Node) bool {
			return !item.Is(yamledit.Scalar) || strings.ContainsAny(item.Value, "/:$")
		}) {
		return false
	}
	first := list.Items()[0].Value
	return first == "metadata" || first == "spec" || first == "status" || nameOf(p.parentKey()).last() == "path"
}

// judge reports whether text may be an image at a place with that promise, and if so why it must be left, or nil.
func judge(text string, p promise) (isSite bool, left *Reason) {
	if text == "" || p < hinted && !strings.Contains(text, "/") || p == anywhere && !strings.ContainsAny(text, ":@") {
		return false, nil
	}
	if p >= named && (text == "auto" || strings.HasPrefix(text, "ko://")) {
		return true, injected
	}
	if p < certain && isNoImage(text) {
		return false, nil
	}
	ref, err := imageref.Parse(text)
	if err != nil {
		return judgeUnparsed(text, p, err)
	}

	host, hasVersion := strings.ToLower(ref.Host), ref.Version != ""
	isAddress := host == "" && portTag.MatchString(ref.Version)
	switch {
	case p == certain:
		return true, nil
	case otherHost.MatchString(host), otherTag.MatchString(ref.Version):
		return false, nil
	case host == "" && !strings.Contains(ref.Path, "/") && strings.Contains(ref.Path, ".") && isAddress:
		return false, nil
	case p == named && host == "" && !hasVersion:
		return true, ambiguous
	case p == named:
		return true, nil
	case p == hinted:
		return hasVersion && !isAddress || registryHost.MatchString(host), nil
	case !hasVersion:
		return p == setting && publicRegistry.MatchString(host), ambiguous
	case host == "":
		return false, nil
	case registryHost.MatchString(host), strings.Contains(ref.Version, "@"):
		return true, nil
	case p == setting && !portTag.MatchString(ref.Version):
		return true, nil
	default:
		return true, ambiguous
	}
}

func judgeUnparsed(text string, p promise, err error) (isSite bool, left *Reason) {
	masked := imageref.MaskTemplates(text, "\x00")
	isTemplate := errors.Is(err, imageref.ErrTemplate)
	switch {
	case p < named:
		return false, nil
	case isTemplate && (strings.Contains(masked, "/") || strings.HasPrefix(text, "${") && !strings.HasPrefix(text, "${{")):
		return true, unresolved
	case isTemplate:
		return true, wholeValue
	case strings.ContainsAny(masked, "*?^|"):
		return true, policy
	default:
		return p == certain, invalid
	}
}

// isRegistryPrefix reports whether text is a registry's host, perhaps with a path.
func isRegistryPrefix(text string) bool {
	host, _, _ := strings.Cut(text, "/")
	return imageref.IsPrefix(strings.TrimSuffix(text, "/")) && !otherHost.MatchString(host)
}

func isInRegistry(text string) bool { return publicRegistry.MatchString(imageref.Of(text).Host) }
