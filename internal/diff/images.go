package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
)

// imageUser is an object that holds references. Its owner is left out, since a move changes no image.
type imageUser struct {
	Location
	object string
}

// images returns the references that objects gain, each with the one it replaces.
func (c comparison) images() []ImageChange {
	type replacement struct {
		Location
		before, after string
	}
	base, head := c.references(c.base), c.references(c.head)
	users := map[replacement][]string{}
	for user, references := range head {
		lost, gained := without(base[user], references), without(references, base[user])
		for _, after := range gained {
			r := replacement{Location: user.Location, after: after}
			if i := slices.IndexFunc(lost, func(before string) bool { return repository(before) == repository(after) }); i >= 0 {
				r.before = lost[i]
			} else if len(lost) == 1 && len(gained) == 1 {
				r.before = lost[0]
			}
			// Where either may be secret, both are masked, as in a field.
			isSecret := base[user][r.before] || references[r.after]
			for _, reference := range []*string{&r.before, &r.after} {
				if *reference = c.mask.redactAnyCase(*reference); isSecret && *reference != "" {
					*reference = masked
				}
			}
			users[r] = append(users[r], user.object)
		}
	}
	var changes []ImageChange
	for r := range users {
		changes = append(changes, ImageChange{r.before, r.after, r.Location, slices.Compact(slices.Sorted(slices.Values(users[r])))})
	}
	slices.SortFunc(changes, func(a, b ImageChange) int {
		return cmp.Or(a.compare(b.Location), strings.Compare(a.After, b.After), strings.Compare(a.Before, b.Before))
	})
	return changes
}

// references returns what each object of a side pulls, and for each reference whether its field is masked.
// Of the head, it leaves out the owners that are unseen in the base.
func (c comparison) references(side *inventory) map[imageUser]map[string]bool {
	references := map[imageUser]map[string]bool{}
	for _, owner := range side.owners {
		if owner.Unseen != "" || side == c.head && c.base.lacks(owner) {
			continue
		}
		for _, image := range owner.Images {
			reference := cmp.Or(image.Mirror, image.Reference)
			if reference == "" || image.Secret || image.Selector || imageref.IsWeb(reference) {
				continue
			}
			user := imageUser{c.locate(owner), c.mask.nameIn(owner, image.Object)}
			if references[user] == nil {
				references[user] = map[string]bool{}
			}
			references[user][reference] = references[user][reference] || owner.hides(image.Field)
		}
	}
	return references
}

// without returns the references that are not among others, sorted.
func without(references, others map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(references)), func(reference string) bool {
		_, isShared := others[reference]
		return isShared
	})
}

func repository(reference string) string {
	parsed, err := imageref.Parse(reference)
	if err != nil {
		return reference
	}
	return parsed.CanonicalName()
}
