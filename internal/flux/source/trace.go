package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
)

// Trace is what has been asked of a source. It is safe for concurrent use.
type Trace struct {
	mutex sync.Mutex
	// names has each name that was asked for, whether or not it exists, and tells if it was listed.
	names map[string]bool
}

// Traced returns s, but with a new trace.
func (s *Source) Traced() *Source {
	traced := *s
	traced.trace = &Trace{names: map[string]bool{}}
	return &traced
}

// Trace returns nil unless s came from Traced.
func (s *Source) Trace() *Trace { return s.trace }

func (t *Trace) note(name string, isListed bool) {
	if t == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.names[name] = t.names[name] || isListed
}

// Names returns each name that was asked for, and tells if it was listed.
func (t *Trace) Names() map[string]bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return maps.Clone(t.names)
}

// Sum asks the same of a source, and hashes the answers with the content of each file.
// Whoever left the trace cannot tell two sources with one sum apart.
func (t *Trace) Sum(s *Source) (sum [sha256.Size]byte, err error) {
	hash, names := sha256.New(), t.Names()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		file, err := s.Stat(name)
		isMissing, isOutside := errors.Is(err, fs.ErrNotExist), errors.Is(err, ErrOutside)
		var data []byte
		var children []string
		switch {
		case isMissing, isOutside:
			file, err = File{}, nil
		case err != nil:
		case !file.IsDir:
			data, err = file.Read()
		case names[name]:
			children, err = s.List(name)
		}
		if err != nil {
			return sum, err
		}
		fmt.Fprintf(hash, "%q %t %t %q %t %t %q %q %x\n",
			name, isMissing, isOutside, file.Name, file.IsDir, file.Executable, file.Left, children, sha256.Sum256(data))
	}
	return [sha256.Size]byte(hash.Sum(nil)), nil
}
