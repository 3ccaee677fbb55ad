package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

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
			parts = append(parts, strings.Replace(Count(counts[host][kind], kind), "rys", "ries", 1))
		}
		fmt.Fprintf(table, "  %s\t%s\n", Printable(host), strings.Join(parts, ", "))
	}
	_ = table.Flush() // A builder takes all.
	return "\nStill from outside:\n" + text.String()
}
