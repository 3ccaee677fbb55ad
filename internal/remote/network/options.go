// Package network has what the clients of Git, registries and web servers share: the kinds of failure, retries, timeouts, and where the
// machine keeps its settings.
package network

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Options say how to talk to servers. A zero stands for its default.
type Options struct {
	// Environ is the environment, as from os.Environ. It names the proxy, and the files that hold credentials.
	Environ []string
	// Parallel bounds what is done at once. The default is 8.
	Parallel int
	// Attempts bounds the tries of a request that fails temporarily. The default is 5.
	Attempts int
	// Pause is the wait before the second try, which doubles with each further one. The default is half a second.
	Pause time.Duration
	// LongestWait bounds a wait that a server asks for. A longer one would look like a hang. The default is two minutes.
	LongestWait time.Duration
	// Silence is how long a server may send nothing. The default is a minute.
	Silence time.Duration
}

// Unattended are the options of a job in CI, where waiting is cheaper than running it again.
var Unattended = Options{Pause: time.Second, LongestWait: 5 * time.Minute}

// WithDefaults returns o with each zero replaced by its default.
func (o Options) WithDefaults() Options {
	o.Parallel = cmp.Or(o.Parallel, 8)
	o.Attempts = cmp.Or(o.Attempts, 5)
	o.Pause = cmp.Or(o.Pause, 500*time.Millisecond)
	o.LongestWait = cmp.Or(o.LongestWait, 2*time.Minute)
	o.Silence = cmp.Or(o.Silence, time.Minute)
	return o
}

// Getenv returns the value of the first of the variables that is not empty.
func (o Options) Getenv(names ...string) string {
	for _, name := range names {
		if value := o.lookup(name); value != "" {
			return value
		}
	}
	return ""
}

func (o Options) lookup(name string) string {
	for _, entry := range slices.Backward(o.Environ) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// Below returns a path below the folder that a variable names, or nothing if that is not set.
func (o Options) Below(variable, path string) string {
	if o.Getenv(variable) == "" {
		return ""
	}
	return filepath.Join(o.Getenv(variable), path)
}

// HelmFile returns the path of a file in Helm's folder of settings, or nothing if there is no such folder.
func (o Options) HelmFile(name string) string {
	usual := o.Below("HOME", ".config/helm/"+name)
	switch runtime.GOOS {
	case "darwin":
		usual = o.Below("HOME", "Library/Preferences/helm/"+name)
	case "windows":
		usual = o.Below("APPDATA", "helm/"+name)
	}
	return cmp.Or(o.Below("HELM_CONFIG_HOME", name), o.Below("XDG_CONFIG_HOME", "helm/"+name), usual)
}

// Slots bounds how many goroutines do something at once.
type Slots chan struct{}

// Take waits for a free slot, and returns the function that frees it. Whoever holds one must end soon after a cancellation.
func (s Slots) Take() (free func()) {
	s <- struct{}{}
	return func() { <-s }
}
