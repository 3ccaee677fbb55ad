package job

import (
	"errors"
	"io/fs"
	"os"

	"github.com/flux-transform/flux-transform/internal/config"
	"github.com/flux-transform/flux-transform/internal/diag/fault"
	"github.com/flux-transform/flux-transform/internal/files/tree"
)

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
