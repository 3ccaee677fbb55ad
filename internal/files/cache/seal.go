package cache

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// seal records the hash of an entry's content. Programs that clean caches delete single files, and the objects in a
// file that is missing would be pruned.
func seal(entry string) (sum string, err error) {
	if sum, err = hashContent(entry); err != nil {
		return "", err
	}
	return sum, os.WriteFile(filepath.Join(entry, "seal"), []byte(sum), 0o600)
}

func isSealed(entry string) bool {
	want, _ := os.ReadFile(filepath.Join(entry, "seal")) // No hash equals a seal that is missing.
	sum, err := hashContent(entry)
	return err == nil && sum == string(want)
}

func hashContent(entry string) (string, error) {
	hash := sha256.New()
	err := filepath.WalkDir(filepath.Join(entry, "content"), func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		describe := HashFile
		if !file.Type().IsRegular() {
			describe = os.Readlink
		}
		description, err := describe(path)
		fmt.Fprintf(hash, "%q %q\n", filepath.ToSlash(path[len(entry):]), description)
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// HashFile returns a file's digest, as sha256:….
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}

// Program returns a text that identifies this build of the program. It is empty if that cannot be done.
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
