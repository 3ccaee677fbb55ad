package report

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/transform"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	homePage    = "https://github.com/flux-transform/flux-transform"
	rulesPage   = homePage + "/blob/HEAD/docs/diagnostics.md"
)

// The parts of SARIF 2.1.0 that GitHub's code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name           string      `json:"name"`
		InformationURI string      `json:"informationUri"`
		Rules          []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		Help             sarifText `json:"help"`
		HelpURI          string    `json:"helpUri"`
	}
	sarifResult struct {
		RuleID    string             `json:"ruleId"`
		RuleIndex int                `json:"ruleIndex"`
		Level     transform.Severity `json:"level"`
		Message   sarifText          `json:"message"`
		Locations [1]sarifLocation   `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn,omitempty"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

func (r Report) sarif() Output {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	rules := []sarifRule{}
	for _, d := range r.Diagnostics {
		index := slices.IndexFunc(rules, func(rule sarifRule) bool { return rule.ID == d.Rule })
		if index < 0 {
			index = len(rules)
			rules = append(rules, sarifRule{d.Rule, sarifText{strings.ReplaceAll(d.Rule, "-", " ")}, sarifText{"See " + rulesPage}, rulesPage})
		}
		// In SARIF, even plain text takes [words](target) for a link.
		message := sarifText{strings.ReplaceAll(fullMessage(d), "](", "] (")}
		run.Results = append(run.Results, sarifResult{d.Rule, index, d.Severity, message, [1]sarifLocation{locationOf(d.Place)}})
	}
	run.Tool.Driver = sarifDriver{"flux-transform", homePage, rules}
	return Output{Data: JSON(sarifLog{sarifSchema, "2.1.0", []sarifRun{run}}), Messages: r.closing()}
}

// locationOf gives a place without a file the root folder, since code scanning needs a location for each result.
func locationOf(place transform.Place) sarifLocation {
	uri := url.URL{Path: path.Clean(filepath.ToSlash(place.File))}
	if filepath.IsAbs(place.File) {
		uri.Scheme, uri.Path = "file", path.Join("/", uri.Path)
	}
	var location sarifLocation
	location.Physical.Artifact.URI = uri.String()
	location.Physical.Region.StartLine, location.Physical.Region.StartColumn = cmp.Or(place.Line, 1), place.Column
	return location
}
