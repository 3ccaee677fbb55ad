package job

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/config/vars"
	"github.com/flux-transform/flux-transform/internal/diag/advice"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/diag/rules"
	"github.com/flux-transform/flux-transform/internal/remote/network"
	"github.com/flux-transform/flux-transform/internal/remote/registry"
	"github.com/flux-transform/flux-transform/transform"
)

const (
	fixLogin   = "log in with `docker login`, as a user who may use this repository"
	fixNetwork = "check the registry's name, its certificate and the proxy, and try again"
)

func (h Host) registries() *registry.Client {
	return registry.NewClient(network.Options{Environ: h.Environ})
}

// verify asks the mirror for each reference that was rewritten.
func verify(ctx context.Context, request Request, found inventory) (faults fault.List) {
	if !request.Settings.Images.HasMirror() {
		faults.Error(transform.Place{}, rules.Config, "there is no mirror to verify", "%s or %s", advice.Pass("registry", ""), advice.Option("mirror", ""))
		return faults
	}
	named := found.named()
	references := make([]string, len(named))
	for i, image := range named {
		references[i] = image.Mirror
	}
	answers := request.registries().Verify(ctx, references)
	if ctx.Err() != nil {
		faults.Interrupted(ctx)
		return faults
	}
	faults, mend := found.unnamed("is not verified"), copyAdvice(request.Settings)
	for i, answer := range answers {
		image := named[i]
		switch network.KindOf(answer.Err) {
		case "":
			continue
		case network.NotFound:
			faults.Error(image.Place, rules.NotInMirror, image.Mirror+" is not in the mirror", mend)
		case network.NotAllowed:
			faults.Error(image.Place, rules.NotInMirror, "asking the mirror is not allowed: "+answer.Err.Error(),
				fixLogin+"; some registries also answer so for a repository that they lack, and then "+mend)
		case network.Unreachable:
			faults.Error(image.Place, rules.NotInMirror, "the mirror is not reachable: "+answer.Err.Error(), fixNetwork)
		default:
			faults.Error(image.Place, rules.NotInMirror, "the mirror could not be asked: "+answer.Err.Error(), "")
		}
		found.excuse(image, faults.Last())
	}
	return faults.WithoutRepeats()
}

// excuse makes a warning of the error about a reference that is not pulled as it is written.
func (in inventory) excuse(image transform.Image, d *transform.Diagnostic) {
	if in.proved.Replaces(image) {
		d.Severity = transform.SeverityWarning
		fault.SetFix(d, "kustomize replaces this reference, so it matters only if its base is also applied by itself")
	}
}

// copyAdvice spells out the call that fills the mirror for a job. It is a command in every front end.
func copyAdvice(settings config.Settings) string {
	words := []string{"flux-transform", "copy"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, "--"+flag, shellWord(value))
			}
		}
	}
	set := func(flag string, isSet bool) {
		if isSet {
			words = append(words, "--"+flag)
		}
	}
	add("target", settings.Name)
	if settings.Name == "" {
		for _, path := range settings.Path {
			words = append(words, shellWord(path))
		}
		set("build", settings.Mode == config.Build)
		set("recursive", settings.Mode == config.Recursive)
		add("root", settings.Root)
		add("kustomization-file", settings.KustomizationFile)
		add("kustomization-name", settings.KustomizationName)
		add("source", entriesOf(settings.Source)...)
		add("include", settings.Include...)
		add("exclude", settings.Exclude...)
		set("allow-remote-bases", settings.AllowRemoteBases)
	}
	set("charts", settings.Charts)
	set("fetch", settings.Fetch)
	add("kube-version", settings.KubeVersion)
	add("api-versions", settings.APIVersions...)
	add("undefined", string(settings.Undefined))
	add("registry", settings.Images.Registry)
	add("mirror", entriesOf(settings.Images.Mirror)...)
	set("library", settings.Images.Library)
	set("keep-host", settings.Images.KeepHost)
	set("oci-sources", settings.Images.OCISources)
	add("skip-image", settings.Images.SkipImage...)
	add("image-path", settings.Images.ImagePath...)

	command := "run `" + strings.Join(words, " ") + "`"
	if settings.Always || len(settings.Objects) > 0 || slices.ContainsFunc(settings.Layers, func(layer vars.Layer) bool { return !layer.IsEmpty() }) {
		command += ", with the same variables" // Their values have no place in a message.
	}
	return command
}

func entriesOf(values map[string]string) (entries []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, network.Redact(key)+"="+values[key])
	}
	return entries
}

var plainWord = regexp.MustCompile(`^[\w./:=@,+-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
