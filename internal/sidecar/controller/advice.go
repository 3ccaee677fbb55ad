package controller

import (
	"regexp"
	"strings"
)

var (
	varFlag = regexp.MustCompile(`--var \w+=…`)
	// specTerms turns advice for the command line into advice for a SourceTransform.
	specTerms = strings.NewReplacer(
		"`flux-transform build --recursive`", "a SourceTransform with spec.build for each path",
		"`flux-transform build`", "spec.build",
		"`flux-transform render`", "a SourceTransform without spec.build",
		"pass --allow-remote-bases", "leave out spec.build, so that Flux fetches it",
		"pass --root with a folder that holds both", "move it into the source",
		"pass --undefined keep", "set spec.undefined to keep",
		"pass --allow-empty", "set spec.allowEmpty",
		"pass --exclude", "set spec.exclude",
		"pass --skip-image", "set spec.images.skipImage",
		"pass --keep-host", "set spec.images.keepHost",
		"--skip-image", "spec.images.skipImage",
		"--image-path", "spec.images.imagePath",
		"--limit", "the controller's --limit",
	)
)

func inSpecTerms(fix string) string {
	return specTerms.Replace(varFlag.ReplaceAllString(fix, "spec.substitute"))
}
