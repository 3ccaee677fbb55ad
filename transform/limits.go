package transform

import (
	"cmp"
	"math"

	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/yamledit"
)

// Limits guard against input that would exhaust memory. Zero means the default.
type Limits struct {
	// FileBytes bounds one file. The default is 128 MiB.
	FileBytes int `json:"fileBytes,omitempty"`
	// DocumentBytes bounds one YAML document. The default is 32 MiB.
	DocumentBytes int `json:"documentBytes,omitempty"`
	// Nodes bounds the nodes of one document, with aliases expanded. The default is 2 million.
	Nodes int `json:"nodes,omitempty"`
	// Depth bounds the nesting of lists and maps. The default is 512.
	Depth int `json:"depth,omitempty"`
	// PlaceholderDepth bounds the nesting of placeholders. The default is 32.
	PlaceholderDepth int `json:"placeholderDepth,omitempty"`
	// OutputBytes bounds what one document may grow to. The default is 64 MiB.
	OutputBytes int `json:"outputBytes,omitempty"`
	// Files bounds the number of files. The default is 100,000.
	Files int `json:"files,omitempty"`
	// TreeBytes bounds all files together. The default is 512 MiB.
	TreeBytes int `json:"treeBytes,omitempty"`
	// BuildSeconds bounds the time of one build. The default is 120. The library itself builds nothing.
	BuildSeconds int `json:"buildSeconds,omitempty"`
	// BuildMemory bounds the memory of one build, in bytes. The default is 2 GiB.
	BuildMemory int `json:"buildMemory,omitempty"`
}

// WithDefaults returns l with each zero replaced by its default.
func (l Limits) WithDefaults() Limits {
	document := yamledit.DefaultLimits()
	return Limits{
		FileBytes:        cmp.Or(l.FileBytes, 128<<20),
		DocumentBytes:    cmp.Or(l.DocumentBytes, document.Bytes),
		Nodes:            cmp.Or(l.Nodes, document.Nodes),
		Depth:            cmp.Or(l.Depth, document.Depth),
		PlaceholderDepth: cmp.Or(l.PlaceholderDepth, 32),
		OutputBytes:      cmp.Or(l.OutputBytes, 64<<20),
		Files:            cmp.Or(l.Files, 100_000),
		TreeBytes:        cmp.Or(l.TreeBytes, 512<<20),
		BuildSeconds:     cmp.Or(l.BuildSeconds, 120),
		BuildMemory:      cmp.Or(l.BuildMemory, min(2<<30, math.MaxInt)),
	}
}

func (l Limits) document() yamledit.Limits {
	return yamledit.Limits{Bytes: l.DocumentBytes, Nodes: l.Nodes, Depth: l.Depth}
}

func (l Limits) smallest() int {
	return min(l.FileBytes, l.DocumentBytes, l.Nodes, l.Depth, l.PlaceholderDepth, l.OutputBytes, l.Files, l.TreeBytes, l.BuildSeconds, l.BuildMemory)
}

// Check returns the limits that one more file breaks: it has size bytes, and
// brings the tree to so many files and bytes. A caller that reads files can
// use it to stop before it runs out of memory.
func (l Limits) Check(name string, size, files, treeBytes int) []Diagnostic {
	l = l.WithDefaults()
	place := Place{File: name}
	switch {
	case size > l.FileBytes:
		return []Diagnostic{limitFault(place, "the file is too large", "fileBytes", l.FileBytes)}
	case files > l.Files:
		return []Diagnostic{limitFault(place, "there are too many files", "files", l.Files)}
	case treeBytes > l.TreeBytes:
		return []Diagnostic{limitFault(place, "the files are too large together", "treeBytes", l.TreeBytes)}
	default:
		return nil
	}
}

func limitFault(place Place, what, name string, limit int) Diagnostic {
	message, fix, term := rules.PastLimit(what, name, limit)
	return Diagnostic{Place: place, Severity: SeverityError, Rule: rules.Limit, Message: message}.advised(fix, term)
}
