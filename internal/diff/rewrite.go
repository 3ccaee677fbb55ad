package diff

import (
	"cmp"

	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// leaveOutRewrite keeps our own rewrite of a release out of what a change shows: its values, its post-renderer and the
// pinned copy of its source. It does so only where both sides render the release, so that its objects show the effect.
func (c comparison) leaveOutRewrite(p pair, change *Change) {
	if change.Action == "" {
		return
	}
	k := cmp.Or(p.after, p.before).key
	if release := cmp.Or(c.head.pinnedFor[k], c.base.pinnedFor[k]); release != (key{}) {
		change.isRewrite = c.base.showsRelease(release) && c.head.showsRelease(release)
		return
	}
	if change.Fields == nil || !c.base.showsRelease(k) || !c.head.showsRelease(k) {
		return
	}
	written := pair{c.base.asWritten(p.before), c.head.asWritten(cmp.Or(p.after, c.head.byKey[k][0]))}
	if written != p {
		var own Change
		(&fieldWalk{written, c.mask, &own}).walk("", written.before.node, written.after.node)
		if change.isRewrite = change.Action == Changed && own.shown == nil; !change.isRewrite {
			change.shown = own.shown
		}
	}
}

// showsRelease reports whether this side has all that a release makes: it renders the one release of that name, or has none.
func (in *inventory) showsRelease(k key) bool {
	owner := in.ownerOf[k]
	return len(in.byKey[k]) == 0 || len(in.byKey[k]) == 1 && owner != nil && owner.isRelease() && owner.Unseen == ""
}

// asWritten returns a release as it was before our rewrite.
func (in *inventory) asWritten(release *object) *object {
	owner := in.ownerOf[release.key]
	if owner == nil || owner.AsWritten == "" {
		return release
	}
	written := *release
	written.node = yamledit.FirstRoot(owner.AsWritten)
	return &written
}
