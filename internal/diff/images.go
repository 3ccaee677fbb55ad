package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
)

// imageUser is an object that holds references. Its owner is left out, since a move changes no image.
type imageUser struct {
	Location
	object string
}

type usedImage struct {
	user      imageUser
	reference string
}

// images returns the references that objects gain, each with the one it replaces.
func (c comparison) images() []ImageChange {
	type replacement struct {
		Location
		before, after string
	}
	hidden := map[usedImage]bool{}
	base, head := c.references(c.base, nil, hidden), c.references(c.head, c.base, hidden)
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
			isSecret := hidden[usedImage{user, r.before}] || hidden[usedImage{user, r.after}]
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

// references returns what each object of a side pulls, sorted. With other, it leaves out the owners that are unseen there.
// It adds to hidden those whose fields are masked.
func (c comparison) references(side, other *inventory, hidden map[usedImage]bool) map[imageUser][]string {
	references := map[imageUser][]string{}
	for _, owner := range side.owners {
		if owner.Unseen != "" || other != nil && other.lacks(owner, side) {
			continue
		}
		for _, image := range owner.Images {
			reference := cmp.Or(image.Mirror, image.Reference)
			if reference != "" && !image.Secret && !image.Selector {
				user := imageUser{c.locate(owner), c.mask.nameIn(owner, image.Object)}
				references[user] = append(references[user], reference)
				if owner.hides(image.Field) {
					hidden[usedImage{user, reference}] = true
				}
			}
		}
	}
	for user, list := range references {
		slices.Sort(list)
		references[user] = slices.Compact(list)
	}
	return references
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}

func repository(reference string) string {
	parsed, err := imageref.Parse(reference)
	if err != nil {
		return reference
	}
	return parsed.CanonicalName()
}
