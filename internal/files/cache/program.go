package cache

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
)

// Program tells this program from any that may give other results. It is empty if that cannot be done.
// Builds of one commit share it, so that a job that installs the program anew can use its cache.
func Program() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	isCommitted := slices.Contains(info.Settings, debug.BuildSetting{Key: "vcs.modified", Value: "false"})
	isReplaced := slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return m.Replace != nil && m.Replace.Sum == "" })
	if (info.Main.Sum != "" || isCommitted) && !isReplaced {
		return info.String()
	}
	path, err := os.Executable()
	if err != nil {
		return ""
	}
	file, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintln(info, path, file.Size(), file.ModTime().UnixNano())
}
