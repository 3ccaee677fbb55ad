package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/transform"
)

// ImageTable returns each reference with its place and its mirror name, and in a cluster with what pulls it.
func ImageTable(images []transform.Image) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	hasKustomizations := slices.ContainsFunc(images, func(image transform.Image) bool { return image.Kustomization != "" })
	hasReleases := hasKustomizations || slices.ContainsFunc(images, func(image transform.Image) bool { return image.Release != "" })
	row := func(reference, kustomization, release string, rest ...string) {
		cells := []string{reference}
		if hasKustomizations {
			cells = append(cells, kustomization)
		}
		if hasReleases {
			cells = append(cells, release)
		}
		cells = append(cells, rest...)
		for i, cell := range cells {
			cells[i] = Printable(cmp.Or(cell, "-"))
		}
		fmt.Fprintf(table, "%s\n", strings.Join(cells, "\t"))
	}
	row("REFERENCE", "KUSTOMIZATION", "RELEASE", "PLACE", "FIELD", "MIRROR")
	shown := map[transform.Image]bool{}
	for _, image := range images {
		// A chart may render one reference many times, and all have the place of the release.
		if image.Release != "" && shown[image] {
			continue
		}
		shown[image] = true
		reference, mirror := image.Reference, image.Mirror
		if image.Secret {
			reference, mirror = "(secret)", "(secret)"
		}
		if image.Left != "" {
			mirror = "(left: " + image.Left + ")"
		}
		row(reference, image.Kustomization, image.Release, image.Position(), subject(image.Place), mirror)
	}
	_ = table.Flush() // A builder takes all.
	return text.String()
}

// ImagePairs returns "source destination" for each image that can be copied, sorted and without repeats.
func ImagePairs(images []transform.Image) string {
	lines := map[string]string{}
	for _, image := range images {
		source, err := imageref.Parse(image.Reference)
		if err != nil || image.Mirror == "" || image.Partial {
			continue
		}
		if key := source.CanonicalName() + source.Version + " " + image.Mirror; lines[key] == "" {
			lines[key] = image.Reference + " " + image.Mirror + "\n"
		}
	}
	return strings.Join(slices.Sorted(maps.Values(lines)), "")
}

// Copies returns a line for each image that was sent, and one that counts them all.
func Copies(outcomes []registry.Outcome) string {
	var text strings.Builder
	var copied, failed int
	var bytes int64
	for _, outcome := range outcomes {
		bytes += outcome.Bytes
		switch {
		case outcome.Err != nil:
			failed++
		case outcome.Copied:
			copied++
			line := strings.TrimSuffix(outcome.Source+" -> "+outcome.Destination, " -> ")
			if outcome.TagLeft {
				line += " (by its digest; the tag stands for another)"
			}
			text.WriteString(Printable(line) + "\n")
		}
	}
	fmt.Fprintf(&text, "%d copied (%s), %d already there, %d failed\n", copied, Megabytes(bytes), len(outcomes)-copied-failed, failed)
	return text.String()
}

// Megabytes returns a size for people.
func Megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
