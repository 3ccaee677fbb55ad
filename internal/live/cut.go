package live

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// cut takes part of a text by a regular expression.
type cut struct {
	pattern *regexp.Regexp
	// template is for regexp.Expand. That gives nothing for an unknown group, so each has been checked.
	template string
}

var groupReference = regexp.MustCompile(`\\\\|\$\$|[\\$]\d+|\$\{\w+\}|\$`)

// newCut returns nil if there is no pattern.
func newCut(pattern, value string) (*cut, error) {
	if pattern == "" && value != "" {
		return nil, errors.New("value needs a pattern")
	}
	if pattern == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("the pattern is not RE2: %w", err)
	}
	groups := compiled.NumSubexp()
	if value == "" && groups > 1 {
		return nil, fmt.Errorf(`the pattern has %d groups, so value must say which to take, such as \1`, groups)
	}
	if value == "" {
		value = `\` + strconv.Itoa(groups)
	}

	template := groupReference.ReplaceAllStringFunc(value, func(reference string) string {
		name := strings.Trim(reference, `\${}`)
		switch {
		case reference == `\\`:
			return `\`
		case name == "":
			return "$$"
		}
		group, notNumber := strconv.Atoi(name)
		if notNumber != nil {
			group = compiled.SubexpIndex(name)
		}
		if group < 0 || group > groups {
			err = fmt.Errorf("value names the group %s, which the pattern does not have; its last is %d", name, groups)
		}
		return "${" + strconv.Itoa(group) + "}"
	})
	return &cut{compiled, template}, err
}

// apply returns the part of text. Its error is worded so that the caller can append the text to it.
func (c *cut) apply(text string) (string, error) {
	match := c.pattern.FindStringSubmatchIndex(text)
	if match == nil {
		return "", fmt.Errorf("the pattern %s does not match", c.pattern)
	}
	result := c.pattern.ExpandString(nil, c.template, text, match)
	if len(result) == 0 {
		return "", fmt.Errorf("the pattern %s takes nothing of", c.pattern)
	}
	return string(result), nil
}
