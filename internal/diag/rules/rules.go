// Package rules names the sorts of diagnostic. Programs match on these names,
// so none may change. docs/diagnostics.md explains each.
package rules

import (
	"fmt"

	"github.com/flux-transform/flux-transform/internal/diag/advice"
)

// Rules of the transform.
const (
	Syntax         = "yaml-syntax"
	Limit          = "limit"
	Undefined      = "undefined-variable"
	Required       = "required-variable"
	Malformed      = "malformed-placeholder"
	WrongType      = "wrong-type"
	NotBase64      = "not-base64"
	DuplicateKey   = "duplicate-key"
	LineFeed       = "line-feed"
	SharedFile     = "shared-file"
	Conflict       = "variable-conflict"
	Seal           = "seal"
	UnsafeEdit     = "unsafe-edit"
	Internal       = "internal"
	Differs        = "differs-from-flux"
	NotTransformed = "not-transformed"
	LiveValue      = "live-value"
	Waiting        = "waiting-for-value"
)

// Rules about images.
const (
	ImageLeft      = "image-left"
	ImageCollision = "image-collision"
	ImageNotListed = "image-not-listed"
	NotInMirror    = "not-in-mirror"
	RenderDiffers  = "render-differs"
	Copy           = "copy"
	PolicyPattern  = "policy-pattern"
	PullPolicy     = "pull-policy"
	SourceLogin    = "source-login"
	PullSecret     = "pull-secret"
	AccountSecrets = "account-secrets"
	SecretNotInGit = "secret-not-in-git"
)

// Rules about inputs and the output folder.
const (
	Config      = "config"
	VarsFile    = "vars-file"
	Schema      = "schema"
	KRM         = "krm"
	Unreadable  = "unreadable"
	Link        = "symbolic-link"
	Submodule   = "submodule"
	Interrupted = "interrupted"
	Output      = "output"
	EmptyOutput = "empty-output"
	OutOfDate   = "out-of-date"
)

// Rules of builds.
const (
	Kustomize         = "kustomize"
	BuildPath         = "build-path"
	RemoteBase        = "remote-base"
	FluxKustomization = "flux-kustomization"
	NotInGit          = "value-not-in-git"
	Skipped           = "skipped"
	NotInArtifact     = "not-in-artifact"
	Generator         = "generator"
	Fetch             = "fetch"
	Chart             = "chart"
	Source            = "source"
	WaitingForChart   = "waiting-for-chart"
	UnusableChart     = "unusable-chart"
)

// Rules of lint and migrate.
const (
	FluxChangesValue = "flux-changes-value"
	FluxFails        = "flux-fails"
	Unescaped        = "unescaped-placeholder"
	NotSubstituted   = "not-substituted"
	SameName         = "same-name"
	Hidden           = "hidden-placeholder"
	NothingToLint    = "nothing-to-lint"
	Migrate          = "migrate"
)

// Rules of the hooks and the Action.
const (
	SecretInOutput = "secret-in-output"
	NotStaged      = "not-staged"
	ActionInput    = "action-input"
	Diff           = "diff"
	Publish        = "publish"
	Superseded     = "superseded"
)

// IsGap reports whether a rule is about something that the mirror's list may lack.
func IsGap(rule string) bool {
	return rule == Skipped || IsMiss(rule) || rule == ImageNotListed || rule == NotInGit
}

// IsMiss reports whether a rule is about a pull that may fail behind the mirror. StrictImages makes it an error.
func IsMiss(rule string) bool { return rule == ImageLeft || rule == PullSecret }

// PastLimit words a diagnostic of the rule Limit. Its fix is a format for the term.
func PastLimit(what, name string, limit int) (message, fix string, term advice.Term) {
	return fmt.Sprintf("%s: the limit %s is %d", what, name, limit), "if the input is as you mean it, raise the limit: %s", advice.Option("limit", name+"=N")
}
