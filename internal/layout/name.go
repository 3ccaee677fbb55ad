package layout

import (
	"fmt"
	"index/suffixarray"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// name is the name of an object. Names that no patch or generator of the tree
// can tell apart, whatever prefixes and suffixes follow, are one *name.
type name struct {
	text string
	// matches has the keys of the selectors that match this name or an earlier one. kustomize selects by any.
	matches []string
}

// namer knows all the ways in which a tree selects objects by name.
type namer struct {
	literals map[string]bool
	patterns map[string]namePattern
	// inLiterals finds text within the literals. All selectors must be added before its first use.
	inLiterals func() *suffixarray.Index
	original   map[string]*name
	changed    map[string]*name
}

type namePattern struct {
	*regexp.Regexp
	program *syntax.Prog
}

func newNamer() *namer {
	n := &namer{literals: map[string]bool{}, patterns: map[string]namePattern{}, original: map[string]*name{}, changed: map[string]*name{}}
	n.inLiterals = sync.OnceValue(func() *suffixarray.Index {
		return suffixarray.New([]byte(strings.Join(slices.Collect(maps.Keys(n.literals)), "\n")))
	})
	return n
}

// addLiteral returns the key of a selector for exactly one name.
func (n *namer) addLiteral(text string) (key string) {
	n.literals[text] = true
	return "=" + text
}

// addPattern returns the key of a selector, or "" if it matches every name.
func (n *namer) addPattern(pattern *regexp.Regexp) (key string) {
	if pattern == anything {
		return ""
	}
	if text, isLiteral := pattern.LiteralPrefix(); isLiteral {
		return n.addLiteral(text)
	}
	// Neither call can fail on an expression that has been compiled before.
	parsed, _ := syntax.Parse(pattern.String(), syntax.Perl)
	program, _ := syntax.Compile(parsed.Simplify())
	n.patterns[pattern.String()] = namePattern{pattern, program}
	return pattern.String()
}

func (n *namer) matches(text string, earlier []string) []string {
	keys := slices.Clone(earlier)
	if n.literals[text] {
		keys = append(keys, "="+text)
	}
	for key, pattern := range n.patterns {
		if pattern.MatchString(text) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// named returns the name that an object starts with.
func (n *namer) named(text string) *name {
	if n.original[text] == nil {
		n.original[text] = &name{text, n.matches(text, nil)}
	}
	return n.original[text]
}

func (n *namer) renamed(old *name, prefix, suffix string) *name {
	text := prefix + old.text + suffix
	matches := n.matches(text, old.matches)
	// A name only grows, so it can come to equal a literal only if it is a part of one.
	var future []string
	if len(n.inLiterals().Lookup([]byte(text), 1)) > 0 {
		future = append(future, "="+text)
	}
	for key, pattern := range n.patterns {
		if effect := effectOn(pattern.program, text); effect != "" {
			future = append(future, key+effect)
		}
	}
	slices.Sort(future)
	key := fmt.Sprintf("%q%q", matches, future)
	if n.changed[key] == nil {
		n.changed[key] = &name{text, matches}
	}
	return n.changed[key]
}

// effectOn describes, for each state of a regular expression's automaton, which states reading
// text leads to. If two texts have one effect, either can stand for the other in any longer text.
func effectOn(program *syntax.Prog, text string) string {
	var effect strings.Builder
	runes := []rune(text)
	for start, instruction := range program.Inst {
		if len(instruction.Rune) == 0 || !instruction.MatchRune(runes[0]) {
			continue
		}
		states := []uint32{instruction.Out}
		for i := 1; i < len(runes) && len(states) > 0; i++ {
			states = step(program, states, runes[i-1], runes[i])
		}
		if len(states) > 0 { // \b looks at the characters at both ends.
			fmt.Fprintln(&effect, start, states, syntax.IsWordChar(runes[0]), syntax.IsWordChar(runes[len(runes)-1]))
		}
	}
	return effect.String()
}

// step returns the states that follow on reading char.
func step(program *syntax.Prog, states []uint32, previous, char rune) (next []uint32) {
	for i := 0; i < len(states); i++ {
		var reached []uint32
		switch instruction := &program.Inst[states[i]]; instruction.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			reached = []uint32{instruction.Out, instruction.Arg}
		case syntax.InstNop, syntax.InstCapture:
			reached = []uint32{instruction.Out}
		case syntax.InstEmptyWidth:
			if instruction.MatchEmptyWidth(previous, char) {
				reached = []uint32{instruction.Out}
			}
		default:
			if instruction.MatchRune(char) {
				next = append(next, instruction.Out)
			}
		}
		states = append(states, slices.DeleteFunc(reached, func(state uint32) bool { return slices.Contains(states, state) })...)
	}
	slices.Sort(next)
	return slices.Compact(next)
}
