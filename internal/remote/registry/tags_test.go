package registry_test

import (
	"strings"
	"testing"

	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/testkit/servers"
)

// At the origin, app:1 stood for the image "old" and now stands for "new". The image "own" is only ever in the mirror.
// A copy by way of a layout must do what a direct one does.
func TestTagPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		// version is copied. before and after are the images that app:1 stands for in the mirror.
		version, before, after string
		moveTags, inUse        bool
		failure                network.Kind
		copied, tagLeft        bool
	}{
		"a free tag is set":                       {version: ":1", after: "new", copied: true},
		"an equal tag needs nothing":              {version: ":1", before: "new", after: "new"},
		"a taken tag fails":                       {version: ":1", before: "own", after: "own", failure: network.TagTaken},
		"a taken tag moves if told":               {version: ":1", before: "own", after: "new", moveTags: true, copied: true},
		"a free tag is set in a used repository":  {version: ":1", after: "new", inUse: true, copied: true},
		"no tag moves in a used repository":       {version: ":1", before: "own", after: "own", moveTags: true, inUse: true, failure: network.OwnTag},
		"a digest sets no tag":                    {version: "@new", copied: true},
		"a pin sets a free tag":                   {version: ":1@new", after: "new", copied: true},
		"a pin leaves a taken tag":                {version: ":1@new", before: "own", after: "own", copied: true, tagLeft: true},
		"a pin moves a taken tag if told":         {version: ":1@new", before: "own", after: "new", moveTags: true, copied: true},
		"a pin moves no tag in a used repository": {version: ":1@new", before: "own", after: "own", moveTags: true, inUse: true, copied: true, tagLeft: true},
		"an old pin sets no tag":                  {version: ":1@old", copied: true, tagLeft: true},
		"an old pin moves no tag back":            {version: ":1@old", before: "new", after: "new", moveTags: true, copied: true, tagLeft: true},
	} {
		t.Run(name, func(t *testing.T) {
			from := servers.NewRegistry(t, servers.Options{})
			digests := map[string]string{"own": from.PushArtifact("other:1", text("own"))}
			digests["old"] = from.PushArtifact("app:1", text("old"))
			digests["new"] = from.PushArtifact("app:1", text("new"))
			ref := "app" + strings.NewReplacer("old", digests["old"], "new", digests["new"]).Replace(c.version)
			dir := t.TempDir()
			wantKinds(t, must(newClient().Save(t.Context(), []string{from.Host + "/" + ref}, dir, registry.CopyOptions{})), "")

			for _, byLayout := range []bool{false, true} {
				to, options := servers.NewRegistry(t, servers.Options{}), registry.CopyOptions{MoveTags: c.moveTags}
				if c.before != "" {
					to.PushArtifact("site/app:1", text(c.before))
				}
				if c.inUse {
					options.Own = []string{to.Host + "/site/app:2"}
				}
				var outcomes []registry.Outcome
				if byLayout {
					outcomes = must(newClient().Load(t.Context(), dir, moveTo(from, to), options))
				} else {
					outcomes = newClient().Copy(t.Context(), []registry.Pair{pair(from, ref, to, "site/"+ref)}, options)
				}
				wantKinds(t, outcomes, c.failure)
				if got := outcomes[0]; got.Copied != c.copied || got.TagLeft != c.tagLeft || to.Digest("site/app:1") != digests[c.after] {
					t.Errorf("by a layout: %t: got %+v, and the tag is %q; the images are %v", byLayout, got, to.Digest("site/app:1"), digests)
				}
				if _, pin, ok := strings.Cut(ref, "@"); ok && to.Digest("site/app@"+pin) != pin {
					t.Errorf("by a layout: %t: the mirror lacks %s", byLayout, pin)
				}
			}
		})
	}
}
