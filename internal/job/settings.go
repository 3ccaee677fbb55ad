package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/config/accept"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
	"github.com/flux-transform/flux-transform/internal/flux/walk"
	"github.com/flux-transform/flux-transform/internal/imageref"
	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Check finds settings that contradict each other, within a job or between jobs.
func Check(jobs []config.Settings) error {
	for i, settings := range jobs {
		if err := checkMode(settings); err != nil {
			return err
		}
		for _, entry := range settings.Ignore {
			if err := accept.Check(entry); err != nil {
				return fmt.Errorf("--ignore: %w", err)
			}
		}
		if err := checkExtraImages(settings.ExtraImage); err != nil {
			return err
		}
		if settings.Output == "" {
			if settings.Split {
				return errors.New("--split writes files, so it needs -o DIR")
			}
			continue
		}
		output := tree.Resolve(settings.Output)
		for _, input := range inputsOf(settings) {
			if input != tree.Stdin && input != "" && tree.Within(output, tree.Resolve(input)) {
				return fmt.Errorf("the output folder %s is or holds the input %s; choose another", settings.Output, input)
			}
		}
		for _, other := range jobs[:i] {
			if theirs := tree.Resolve(other.Output); other.Output != "" && (tree.Within(output, theirs) || tree.Within(theirs, output)) {
				return fmt.Errorf("the targets %s and %s write to the same folder, or one into the other's", other.Name, settings.Name)
			}
		}
	}
	return nil
}

func checkExtraImages(references []string) error {
	for _, reference := range references {
		if _, err := imageref.Parse(reference); err != nil || imageref.HasTemplate(reference) {
			return fmt.Errorf("--extra-image: %q is not an image reference, such as ghcr.io/acme/agent:1.2", network.Redact(reference))
		}
	}
	return nil
}

var kubeVersion = regexp.MustCompile(`^v?\d+\.\d+(\.\d+)?([-+][\w.+-]*)?$`)

func checkMode(settings config.Settings) error {
	switch {
	case !settings.Builds() && settings.KustomizationFile != "":
		return errors.New("--kustomization-file needs a build")
	case !settings.Builds() && settings.Charts:
		return errors.New("--charts needs kustomize to run first: use `flux-transform build`, or mode: build in a target")
	case !settings.Builds():
		return nil
	case len(settings.Path) > 1, len(settings.Path) == 0 && settings.KustomizationFile == "", slices.Contains(settings.Path, tree.Stdin):
		return errors.New("a build takes one folder, or --kustomization-file")
	case settings.KubeVersion != "" && !kubeVersion.MatchString(settings.KubeVersion):
		return fmt.Errorf("--kube-version: %q is not a version, such as 1.34", settings.KubeVersion)
	case settings.Relink == "":
		return nil
	case settings.Mode != config.Recursive:
		return errors.New("--relink needs --recursive")
	}
	if _, err := walk.ParseRelink(settings.Relink, settings.RelinkPath); err != nil {
		return fmt.Errorf("--relink: %w", err)
	}
	return nil
}

func inputsOf(settings config.Settings) []string {
	inputs := append(slices.Concat(settings.Path, settings.Objects), settings.KustomizationFile, settings.Root)
	for _, dir := range settings.Source {
		inputs = append(inputs, dir)
	}
	for _, layer := range settings.Layers {
		for _, file := range layer.Files {
			inputs = append(inputs, file.Path)
		}
	}
	return inputs
}

// LoadConfig reads a config file, which may be absent unless the user named it. The empty path stands for none.
func LoadConfig(path string, isNamed bool) (*config.File, fault.List) {
	if _, err := os.Stat(path); path == "" || errors.Is(err, fs.ErrNotExist) && !isNamed {
		return &config.File{}, nil
	}
	return config.Load(path)
}

// Jobs returns the named targets, or else one job for the paths with the config file's shared settings.
func Jobs(file *config.File, targets []string, mode config.Mode, paths []string) ([]config.Settings, error) {
	switch {
	case len(targets) > 0 && len(paths) > 0:
		return nil, errors.New("a target has its own path; give either --target or a path")
	case len(targets) > 0:
		return file.Select(targets)
	}
	// What a call names goes where that call says.
	settings := file.Shared
	settings.Mode, settings.Path, settings.Output, settings.Split = mode, paths, "", false
	settings.KustomizationFile, settings.Relink = "", ""
	if len(paths) == 0 && mode == config.Render {
		settings.Path = []string{tree.Stdin}
	}
	return []config.Settings{settings}, nil
}

// Assign returns the jobs with a call's options set, and checks that they make sense together.
func Assign(jobs []config.Settings, assignments []config.Assignment) ([]config.Settings, error) {
	result := make([]config.Settings, len(jobs))
	for i, settings := range jobs {
		var err error
		if result[i], err = settings.With(assignments); err != nil {
			return nil, err
		}
	}
	return result, Check(result)
}

// LacksOutput reports whether a job has no output folder.
func LacksOutput(settings config.Settings) bool { return settings.Output == "" }
