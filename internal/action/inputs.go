package action

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/flux-transform/flux-transform/internal/action/publish"
	"github.com/flux-transform/flux-transform/internal/config"
)

// The identity that GitHub gives to the job's own token.
const (
	botName  = "github-actions[bot]"
	botEmail = "41898282+github-actions[bot]@users.noreply.github.com"
)

// inputs are the Action's inputs, with their defaults.
type inputs struct {
	config         string
	targets, paths []string
	mode           config.Mode
	assignments    []config.Assignment

	branch, message, token string
	author                 publish.Author

	check, diff, explain, push, pullRequest, signCommits bool
}

// readInputs gets each input by its name, and reports all that are wrong.
func readInputs(get func(name string) string) (inputs, error) {
	var faults []error
	toggle := func(name string, fallback bool) bool {
		value, err := strconv.ParseBool(cmp.Or(get(name), strconv.FormatBool(fallback)))
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %q is not true or false", name, get(name)))
		}
		return value
	}
	identity := func(name, fallback string) string {
		if strings.ContainsAny(get(name), "<>\r\n") {
			faults = append(faults, fmt.Errorf("%s: Git allows no <, > or line break in it", name))
		}
		return cmp.Or(get(name), fallback)
	}

	in := inputs{
		config: get("config"), targets: lines(get("target")), paths: lines(get("path")), mode: config.Mode(get("mode")),
		branch: get("branch"), message: cmp.Or(get("commit-message"), "Render manifests"), token: get("token"),
		author: publish.Author{
			Name:  identity("author-name", botName),
			Email: identity("author-email", botEmail),
		},
		check: toggle("check", false), explain: toggle("explain", false), push: toggle("push", true), pullRequest: toggle("pull-request", false),
		diff: toggle("diff", false), signCommits: toggle("sign-commits", false),
	}
	if in.diff && in.check {
		faults = append(faults, errors.New("diff: it compares with the base, and check with the output; give each a step of its own"))
	}
	if in.signCommits && in.author != (publish.Author{Name: botName, Email: botEmail}) {
		faults = append(faults, errors.New("sign-commits: GitHub signs only commits whose author is the token's, so leave author-name and author-email unset"))
	}
	if in.mode != "" && !slices.Contains(config.Modes(), in.mode) {
		faults = append(faults, fmt.Errorf("mode: %q is not one of %v", in.mode, config.Modes()))
	}
	for _, option := range config.Options() {
		assignments, err := readOption(option, get)
		in.assignments, faults = append(in.assignments, assignments...), append(faults, err)
	}
	return in, errors.Join(faults...)
}

// lines returns the lines of an input that are not blank.
func lines(input string) []string {
	var result []string
	for line := range strings.Lines(input) {
		line = strings.TrimSpace(line)
		if line != "" {
			result = append(result, line)
		}
	}
	return result
}

// readOption treats each line of an option's input as one use of its flag.
func readOption(option config.Option, get func(name string) string) ([]config.Assignment, error) {
	switch option.Name {
	case "recursive": // The input mode takes its place.
		return nil, nil
	case "var":
		return readVariables(option, get("vars"))
	}
	var assignments []config.Assignment
	for _, line := range lines(get(option.Name)) {
		assignments = append(assignments, config.Assignment{Option: option, Value: line})
	}
	if len(assignments) > 1 && keepsOnlyLast(assignments) {
		return nil, fmt.Errorf("%s: it takes one value, and has %d lines", option.Name, len(assignments))
	}
	return assignments, nil
}

// keepsOnlyLast reports whether an option takes one value: then the last assignment alone gives what all of them give.
func keepsOnlyLast(assignments []config.Assignment) bool {
	all, _ := config.Settings{}.With(assignments) // A wrong value is reported when the jobs are made.
	last, _ := config.Settings{}.With(assignments[len(assignments)-1:])
	return reflect.DeepEqual(all, last)
}

// readVariables never quotes a line, which may be the rest of a secret.
func readVariables(option config.Option, input string) ([]config.Assignment, error) {
	var assignments []config.Assignment
	for i, line := range strings.Split(input, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		assignment := config.Assignment{Option: option, Value: line}
		if _, err := (config.Settings{}).With([]config.Assignment{assignment}); err != nil {
			return nil, fmt.Errorf("vars: line %d is not NAME=VALUE with a name of letters, digits and _; put a value of several lines in a vars-file", i+1)
		}
		assignments = append(assignments, assignment)
	}
	return assignments, nil
}
