package inventory

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/transform"
)

// The fixes for a registry that refuses a request, and for one that does not answer.
const (
	FixLogin   = "log in with `docker login`, as a user who may use this repository"
	FixNetwork = "check the registry's name, its certificate and the proxy, and try again"
)

// Verify asks the mirror for each reference that was rewritten.
func (in Inventory) Verify(ctx context.Context, settings config.Settings, environ []string) (faults fault.List) {
	named := in.Named()
	if !settings.Images.HasMirror() && len(named) == 0 {
		faults.Error(transform.Place{}, rules.Config, "there is no mirror to verify", "%s or %s", advice.Pass("registry", ""), advice.Option("mirror", ""))
		return faults
	}
	references := make([]string, len(named))
	for i, image := range named {
		references[i] = image.Mirror
	}
	answers := registry.NewClient(network.Options{Environ: environ}).Verify(ctx, references)
	if ctx.Err() != nil {
		faults.Interrupted(ctx)
		return faults
	}
	faults, fix := in.Unnamed("is not verified"), copyAdvice(settings)
	for i, err := range answers {
		image := named[i]
		switch network.KindOf(err) {
		case "":
			continue
		case network.NotFound:
			faults.Error(image.Place, rules.NotInMirror, image.Mirror+" is not in the mirror", fix)
		case network.NotAllowed:
			faults.Error(image.Place, rules.NotInMirror, "asking the mirror is not allowed: "+err.Error(),
				FixLogin+"; some registries also answer so for a repository that they lack, and then "+fix)
		case network.Unreachable:
			faults.Error(image.Place, rules.NotInMirror, "the mirror is not reachable: "+err.Error(), FixNetwork)
		default:
			faults.Error(image.Place, rules.NotInMirror, "the mirror could not be asked: "+err.Error(), "")
		}
		in.Excuse(image, faults.Last())
	}
	return faults.WithoutRepeats()
}

// Excuse turns the error about a reference into a warning, if kustomize replaces that reference.
func (in Inventory) Excuse(image transform.Image, d *transform.Diagnostic) {
	if in.proved.Replaces(image) {
		d.Severity = transform.SeverityWarning
		fault.SetFix(d, "kustomize replaces this reference, so it matters only if its base is also applied by itself")
	}
}

// copyAdvice spells out the call that fills the mirror for a job. It is a command in every front end.
func copyAdvice(settings config.Settings) string {
	words := slices.Concat([]string{"flux-transform", "copy"}, settings.Path)
	groups := []config.Group{config.ClusterOptions, config.ImageOptions}
	if settings.Name != "" {
		words = append(words[:2], "--target", settings.Name)
	} else {
		groups = append(groups, config.BuildOptions, config.InputOptions)
		if settings.Builds() {
			words = append(words, "--"+string(settings.Mode))
		}
	}
	// These change nothing of what is copied.
	settings.VerifyImages, settings.Images.StrictImages, settings.StrictCoverage, settings.CacheDir = false, false, false, ""
	settings.Strict = false
	for _, option := range config.Options() {
		if slices.Contains(groups, option.Group) || option.Name == "undefined" {
			words = append(words, option.Arguments(settings)...)
		}
	}
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	command := "run `" + strings.Join(words, " ") + "`"
	if settings.NamesVariables() || len(settings.Objects) > 0 {
		command += ", with the same variables" // Their values have no place in a message.
	}
	return command
}

// plainWord matches what needs no quotes in a shell.
var plainWord = regexp.MustCompile(`^[\w./:=@,+-]+$`)
