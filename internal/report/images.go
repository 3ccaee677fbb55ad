package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/internal/secret"
	"github.com/flux-transform/flux-transform/transform"
)

// tableWidth bounds a line of the table of images, in characters.
const tableWidth = 200

// ImageTable returns a row for each image: its reference, how many places name it, the first of them, and its mirror name.
func ImageTable(images []transform.Image) string {
	rows, indexes, counts := [][4]string{{"REFERENCE", "PLACES", "FIRST", "MIRROR"}}, map[[2]string]int{}, map[int]int{}
	seen := map[transform.Image]bool{}
	for _, image := range images {
		// A chart may render one reference many times, and all have the place of the release.
		if seen[image] {
			continue
		}
		seen[image] = true
		reference, mirror := image.Reference, image.Mirror
		if image.Secret {
			reference, mirror = secret.Mask, secret.Mask
		}
		if image.Left != "" {
			mirror = "(left: " + image.Left + ")"
		} else if image.Partial {
			mirror += " (a part of a name)"
		}
		key := [2]string{reference, mirror}
		if indexes[key] == 0 {
			indexes[key] = len(rows)
			rows = append(rows, [4]string{Printable(cmp.Or(reference, "-")), "", Printable(cmp.Or(image.Position(), "-")), Printable(mirror)})
		}
		index := indexes[key]
		counts[index]++
		rows[index][1] = strconv.Itoa(counts[index])
	}
	slices.SortStableFunc(rows[1:], func(a, b [4]string) int { return strings.Compare(a[0], b[0]) })
	var text strings.Builder
	w := fit(rows)
	for _, row := range rows {
		fmt.Fprintf(&text, "%-*s  %-*s  %-*s  %s\n", w[0], shorten(row[0], w[0], w[0]/3), w[1], row[1], w[2], shorten(row[2], w[2], 0), shorten(row[3], w[3], w[3]/3))
	}
	return text.String()
}

var longDigest = regexp.MustCompile(`(@sha\d+:[0-9a-f]{12})[0-9a-f]+`)

// fit returns the widths of the columns. If the table is too wide, it cuts the digests, and then narrows the widest columns.
func fit(rows [][4]string) (widths [4]int) {
	excess := func() int { return widths[0] + widths[1] + widths[2] + widths[3] + len("  ")*3 - tableWidth }
	measure := func() {
		widths = [4]int{}
		for _, row := range rows {
			for i, cell := range row {
				widths[i] = max(widths[i], min(utf8.RuneCountInString(cell), tableWidth))
			}
		}
	}
	if measure(); excess() > 0 {
		for i, row := range rows {
			rows[i][0], rows[i][3] = longDigest.ReplaceAllString(row[0], "$1…"), longDigest.ReplaceAllString(row[3], "$1…")
		}
	}
	for measure(); excess() > 0; {
		weights := []int{widths[0], 0, 2 * widths[2], widths[3]} // The place gives way first.
		widths[slices.Index(weights, slices.Max(weights))]--
	}
	return widths
}

// shorten cuts a text down to a width. It keeps so many characters of its start, and its end.
func shorten(text string, width, start int) string {
	characters := []rune(text)
	if len(characters) <= width {
		return text
	}
	return string(characters[:start]) + "…" + string(characters[len(characters)-(width-start-1):])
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

// Outside is something that a cluster gets from another place than the mirror.
type Outside struct {
	// Host is empty if it is secret or not known.
	Host string `json:"host,omitempty"`
	// Kind is "image", "chart", "chart repository", "OCI artifact", "Git source" or "Bucket".
	Kind string `json:"kind"`
	// Name is the reference, or else the object.
	Name string `json:"name,omitempty"`
}

// SortOutside sorts a list, and drops its repeats.
func SortOutside(outside []Outside) []Outside {
	slices.SortFunc(outside, func(a, b Outside) int {
		return cmp.Or(strings.Compare(a.Host, b.Host), strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
	})
	return slices.Compact(outside)
}

// OutsideSummary counts, for each host, what comes from there. It returns "" for an empty list.
func OutsideSummary(outside []Outside) string {
	if len(outside) == 0 {
		return ""
	}
	counts := map[string]map[string]int{}
	for _, o := range outside {
		host := cmp.Or(o.Host, "(unknown)")
		if counts[host] == nil {
			counts[host] = map[string]int{}
		}
		counts[host][o.Kind]++
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, host := range slices.Sorted(maps.Keys(counts)) {
		var parts []string
		for _, kind := range slices.Sorted(maps.Keys(counts[host])) {
			parts = append(parts, Count(counts[host][kind], kind))
		}
		fmt.Fprintf(table, "  %s\t%s\n", Printable(host), strings.Join(parts, ", "))
	}
	_ = table.Flush() // A builder takes all.
	return "\nStill from outside:\n" + text.String()
}
