package imageref

import "strings"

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
