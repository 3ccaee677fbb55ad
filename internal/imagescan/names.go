package imagescan

import (
	"slices"
	"strings"
)

// name is a key, a variable or a flag, in lower-case words.
type name []string

// nameOf splits camelCase, kebab-case and SNAKE_CASE into words.
func nameOf(text string) name {
	isIn := func(i int, first, last byte) bool { return i < len(text) && first <= text[i] && text[i] <= last }
	var words name
	for start := 0; start < len(text); {
		end := start + 1
		switch isCapital := isIn(start, 'A', 'Z'); {
		case isIn(start, 'a', 'z'), isCapital && isIn(end, 'a', 'z'):
			for isIn(end, 'a', 'z') {
				end++
			}
		case isCapital:
			for isIn(end, 'A', 'Z') && !isIn(end+1, 'a', 'z') { // In DNSImage, the last capital starts the next word.
				end++
			}
		default:
			start = end
			continue
		}
		words, start = append(words, strings.ToLower(text[start:end])), end
	}
	return words
}

type set map[string]bool

func setOf(members string) set {
	s := set{}
	for member := range strings.FieldsSeq(members) {
		s[member] = true
	}
	return s
}

var (
	// referenceWords may follow "image" in the name of a reference.
	referenceWords = setOf("name names ref refs reference references url uri repository repo override overrides default spec list")
	// otherWords make a name mean something else, such as an address or a label.
	otherWords = setOf("policy secret secrets dir directory folder file format address addr host hostname port endpoint server " +
		"service tag tags version type size label labels selector taint taints toleration annotation prefix suffix dsn family")
	pushWords    = setOf("output destination destinations dest dst push publish target produced built to t")
	policyWords  = setOf("allow allowed allowlist whitelist deny denied denylist blacklist blocked exempt exclude excluded ignore ignored skip trusted pattern patterns")
	versionWords = setOf("tag version digest sha")
	// machineWords mark an image that is probably no container's.
	machineWords  = setOf("os vm machine node boot disk instance guest background logo icon banner avatar")
	registryWords = setOf("registry hub")
)

func isImageWord(word string) bool {
	return word == "img" || strings.HasSuffix(word, "image") || strings.HasSuffix(word, "images")
}

func (n name) last() string {
	if len(n) == 0 {
		return ""
	}
	return n[len(n)-1]
}

// isImage reports whether the name is that of a reference: proxyImage, IMAGE_REF, RELATED_IMAGE_AGENT.
func (n name) isImage() bool {
	if len(n) > 1 && n[0] == "related" && isImageWord(n[1]) {
		return true
	}
	for len(n) > 0 && referenceWords[n.last()] {
		n = n[:len(n)-1]
	}
	return isImageWord(n.last())
}

// mentionsImage is true of IMAGE_AGENT, and not of IMAGE_FORMAT.
func (n name) mentionsImage() bool { return slices.ContainsFunc(n, isImageWord) && !n.isOther() }

func (n name) isOther() bool { return otherWords[n.last()] && !n.isImage() }

// isBareImage reports whether the name does not say what the image is for, as
// with the image that a pipeline builds.
func (n name) isBareImage() bool { return n.isImage() && n.subject() == "" }

func isGeneralWord(w string) bool {
	return isImageWord(w) || referenceWords[w] || w == "app" || w == "container" || w == "docker" || w == "full"
}

// isPush is true of --destination and OUTPUT_IMAGE, and not of TARGET_ALLOCATOR_IMAGE.
func (n name) isPush() bool {
	for i, w := range n {
		if pushWords[w] && (i == len(n)-1 || isImageWord(n[i+1]) || referenceWords[n[i+1]]) {
			return true
		}
	}
	return slices.Equal(n, name{"tag"}) || slices.Equal(n, name{"cache", "repo"})
}

func (n name) hasAny(words set) bool {
	return slices.ContainsFunc(n, func(w string) bool { return words[w] })
}

// isImageRegistry is true of imageRegistry and defaultImageRegistry.
func (n name) isImageRegistry() bool {
	return len(n) > 1 && n.last() == "registry" && isImageWord(n[len(n)-2])
}
