package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/imageref"
)

// Whether a value is an image often shows only in what stands around it: the flag before it, the name
// beside it, the use of a parameter. render sees a patch without its base, and a file without its key.

var (
	// contextField matches the fields whose items give each other their meaning, and those that complete a reference.
	contextField = regexp.MustCompile(`(?i)(\b(extra)?(args|command|params|parameters|arguments|script)|tag|digest)["']?(:|/|\s*[,}]|\s*\n)|env(s|vars)?/\d`)
	// ownSyntax matches what has a slash in any patch: the type, the pointers of a JSON patch, keys and comments.
	ownSyntax = regexp.MustCompile(`(?m)\bapiVersion["']?: *[^\s,]+|\b(path|from)["']?: *["']?/[^\s,]*|[\w./-]+["']?:(\s|$)|(^|\s)#.*`)
	word      = regexp.MustCompile(`[\w./:@${}-]+`)
	imageKey  = regexp.MustCompile(`(?i)image|img|registry|repo`)
)

// mayPatchImage reports whether a patch may set an image, or change what is taken for one.
func mayPatchImage(patch string) bool {
	return contextField.MatchString(patch+"\n") || holdsReference(ownSyntax.ReplaceAllString(patch, " "))
}

// mayRelabelImage reports whether a generator's file may be read otherwise under its key than under its name.
func mayRelabelImage(key, name, content string) bool {
	return key != path.Base(name) && (imageKey.MatchString(key+" "+path.Base(name)+" "+content) || holdsReference(ownSyntax.ReplaceAllString(content, " ")))
}

// holdsReference reports whether a word of the text is a valid reference, and more than a bare name.
func holdsReference(text string) bool {
	return slices.ContainsFunc(word.FindAllString(text, -1), func(candidate string) bool {
		_, err := imageref.Parse(strings.Trim(candidate, "{}"))
		return err == nil && strings.ContainsAny(candidate, "/:@")
	})
}
