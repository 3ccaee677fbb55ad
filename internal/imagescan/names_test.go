package imagescan

import (
	"strings"
	"testing"
)

func TestWordsOfAName(t *testing.T) {
	for text, want := range map[string]string{
		"proxyImage": "proxy image", "--helper-image": "helper image", "RELATED_IMAGE_K8S": "related image k s", "imageURL": "image url",
		"coreDNSImage": "core dns image", "OCIImageRef": "oci image ref", "AImage": "a image", "1.2": "",
	} {
		if got := strings.Join(nameOf(text), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
