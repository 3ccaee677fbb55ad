package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/flux-transform/flux-transform/internal/remote/network"
)

// Each entry of a layout's index has one of the first three annotations. They are a stored format.
const (
	// tagAnnotation is repository:tag.
	tagAnnotation = "org.opencontainers.image.ref.name"
	// subjectAnnotation is the repository@digest that a referrer is about.
	subjectAnnotation = "dev.flux-transform.subject"
	// sourceAnnotation is a reference as Save was given it. It is written once all that belongs to it is there.
	sourceAnnotation = "dev.flux-transform.source"
	// expectedAnnotation, on the index itself, has a line for each reference that the last Save was given.
	expectedAnnotation = "dev.flux-transform.expected"
	// ownAnnotation, on the index itself, has a line for each repository in the Own of any Save.
	ownAnnotation = "dev.flux-transform.own"
	// versionAnnotation, on the index itself, is the version of this format. The first has none.
	versionAnnotation = "dev.flux-transform.version"
)

// layoutVersion is what Save writes. Since 2, a repository may be the URL of a chart.
const layoutVersion = "2"

const (
	markerFile    = "oci-layout"
	indexFile     = "index.json"
	lockFile      = ".lock"
	partialPrefix = ".partial-"
)

// layout is an OCI image layout. The library's own writes its files in place, which an interruption would break.
type layout struct {
	dir     string
	options network.Options

	mutex sync.Mutex
	// index is index.json. Its entries are kept in entries, and are put back when it is written.
	index   v1.IndexManifest
	entries map[label][]v1.Descriptor
	// unwritten counts the changes that index.json lacks.
	unwritten int
	// intact has the digests of the blobs that have been read and found whole.
	intact sync.Map
}

// label is the annotation by which an entry of the index is found. It is zero for an entry that another program has added.
type label struct{ annotation, value string }

func labelOf(d v1.Descriptor) label {
	for _, annotation := range []string{sourceAnnotation, subjectAnnotation, tagAnnotation} {
		if value := d.Annotations[annotation]; value != "" {
			return label{annotation, value}
		}
	}
	return label{}
}

// openLayout reads the index. With the failure NotFound, it returns an empty layout.
func openLayout(dir string, options network.Options) (*layout, error) {
	l := &layout{dir: dir, options: options, entries: map[label][]v1.Descriptor{}}
	data, err := os.ReadFile(filepath.Join(dir, indexFile))
	if errors.Is(err, fs.ErrNotExist) {
		return l, network.Errorf(network.NotFound, "it holds no OCI layout")
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &l.index); err != nil {
		return nil, network.Errorf(network.Invalid, "%s cannot be read: %v", indexFile, err)
	}
	if version := l.index.Annotations[versionAnnotation]; version != "" && version != layoutVersion {
		return nil, network.Errorf(network.Invalid, "a later release of flux-transform has saved it, in version %q of the format", version)
	}
	for _, d := range l.index.Manifests {
		if d.Digest == (v1.Hash{}) {
			return nil, network.Errorf(network.Invalid, "%s has an entry with no digest", indexFile)
		}
		l.entries[labelOf(d)] = append(l.entries[labelOf(d)], d)
	}
	return l, nil
}

// createLayout opens a layout for writing, once no other run is writing it.
func createLayout(ctx context.Context, dir string, options network.Options) (l *layout, unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, nil, err
	}
	present, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	if len(present) > 0 && !slices.ContainsFunc(present, func(e fs.DirEntry) bool { return e.Name() == markerFile || e.Name() == lockFile }) {
		return nil, nil, network.Errorf(network.Invalid, "the folder is neither empty nor an OCI layout")
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, nil, err
	}
	unlock = func() { _ = lock.Unlock() }
	for _, entry := range present {
		if strings.HasPrefix(entry.Name(), partialPrefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // A run that was killed left it.
		}
	}
	l, err = openLayout(dir, options)
	if network.KindOf(err) == network.NotFound {
		l.index = v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}
		err = cmp.Or(os.MkdirAll(filepath.Join(dir, "blobs"), 0o777), l.write(markerFile, strings.NewReader(`{"imageLayoutVersion":"1.0.0"}`)))
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return l, unlock, nil
}

// write replaces a file atomically.
func (l *layout) write(name string, content io.Reader) error {
	file, err := os.CreateTemp(l.dir, partialPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = io.Copy(file, content)
	_ = file.Chmod(0o644) // The disks that cross an air gap may have no modes.
	path := filepath.Join(l.dir, name)
	if err := cmp.Or(err, file.Sync(), file.Close(), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (l *layout) find(annotation, value string) []v1.Descriptor {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.entries[label{annotation, value}])
}

// sources lists what was saved, and what was meant to be.
func (l *layout) sources() []string {
	sources := strings.Split(l.index.Annotations[expectedAnnotation], "\n")
	for _, d := range l.index.Manifests {
		sources = append(sources, d.Annotations[sourceAnnotation])
	}
	slices.Sort(sources)
	return slices.DeleteFunc(slices.Compact(sources), func(source string) bool { return source == "" })
}

// own lists the repositories in which Load must move no tag.
func (l *layout) own() []string { return strings.Split(l.index.Annotations[ownAnnotation], "\n") }

// expect records what a Save has been given.
func (l *layout) expect(sources, own []string) error {
	if l.index.Annotations == nil {
		l.index.Annotations = map[string]string{}
	}
	l.index.Annotations[versionAnnotation] = layoutVersion
	l.index.Annotations[expectedAnnotation] = strings.Join(slices.Sorted(slices.Values(sources)), "\n")
	if names := namesOf(slices.Concat(l.own(), own)); names != nil {
		l.index.Annotations[ownAnnotation] = strings.Join(names, "\n")
	}
	return l.writeIndex()
}

// add lists a manifest. A tag or a source stands for one manifest; a subject has many.
func (l *layout) add(d v1.Descriptor, annotation, value string) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	key := label{annotation, value}
	if holds(l.entries[key], d) {
		return nil
	}
	if annotation != subjectAnnotation {
		l.entries[key] = nil
	}
	l.entries[key] = append(l.entries[key], v1.Descriptor{MediaType: d.MediaType, Digest: d.Digest, Size: d.Size, Annotations: map[string]string{annotation: value}})
	// The index is written whenever an eighth of it has changed. So a run that is killed loses little, and the cost stays linear.
	if l.unwritten++; 8*l.unwritten < len(l.entries) {
		return nil
	}
	return l.writeIndex()
}

// untag removes a tag if it stands for d. The index has that change once it is next written.
func (l *layout) untag(d v1.Descriptor, tag string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if key := (label{tagAnnotation, tag}); holds(l.entries[key], d) {
		delete(l.entries, key)
	}
}

// writeIndex writes index.json. The caller holds the mutex, or is the only one that uses the layout.
func (l *layout) writeIndex() error {
	l.index.Manifests, l.unwritten = []v1.Descriptor{}, 0
	byName := func(a, b label) int {
		return cmp.Or(cmp.Compare(b.annotation, a.annotation), cmp.Compare(a.value, b.value))
	}
	for _, key := range slices.SortedFunc(maps.Keys(l.entries), byName) {
		l.index.Manifests = append(l.index.Manifests, l.entries[key]...)
	}
	data, err := json.MarshalIndent(l.index, "", "  ")
	if err != nil {
		return err
	}
	return l.write(indexFile, bytes.NewReader(data))
}

// layoutStore is one repository in a layout. All of them share the blobs.
type layoutStore struct {
	*layout
	name string
}

func blobFile(digest v1.Hash) string { return filepath.Join("blobs", digest.Algorithm, digest.Hex) }

func (s layoutStore) String() string { return s.name }

func (s layoutStore) Resolve(_ context.Context, version string) (*v1.Descriptor, error) {
	if tagged := s.find(tagAnnotation, s.name+":"+version); len(tagged) > 0 {
		return &tagged[0], nil
	}
	if digest, err := v1.NewHash(version); err == nil {
		if info, err := os.Stat(filepath.Join(s.dir, blobFile(digest))); err == nil {
			return &v1.Descriptor{Digest: digest, Size: info.Size()}, nil
		}
	}
	return nil, network.About(s.dir, network.Errorf(network.NotFound, "it lacks %s of %s", version, s.name))
}

// isIntact reports whether the layout has a blob with the right content.
func (s layoutStore) isIntact(ctx context.Context, blob v1.Descriptor) bool {
	if _, known := s.intact.Load(blob.Digest); known {
		return true
	}
	content, err := s.Blob(ctx, blob)
	if err != nil {
		return false
	}
	defer func() { _ = content.Close() }()
	if _, err = io.Copy(io.Discard, content); err == nil {
		s.intact.Store(blob.Digest, true)
	}
	return err == nil
}

func (s layoutStore) Blob(_ context.Context, blob v1.Descriptor) (io.ReadCloser, error) {
	file, err := os.Open(filepath.Join(s.dir, blobFile(blob.Digest)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, network.About(s.dir, network.Errorf(network.Invalid, "the layout is incomplete: it lacks %s", blobFile(blob.Digest)))
	}
	if err != nil {
		return nil, network.About(s.dir, err)
	}
	return checked(file, blob), nil
}

func (s layoutStore) Manifest(ctx context.Context, d v1.Descriptor) (*Manifest, error) {
	content, err := s.Blob(ctx, d)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	raw, err := io.ReadAll(content)
	if err != nil {
		return nil, network.About(s.dir, err)
	}
	m, err := parseManifest(d, raw)
	return m, network.About(s.dir, err)
}

func (s layoutStore) referrers(_ context.Context, subject v1.Hash) ([]v1.Descriptor, error) {
	return s.find(subjectAnnotation, s.name+"@"+subject.String()), nil
}

func (s layoutStore) putBlob(ctx context.Context, blob v1.Descriptor, open opener) error {
	if s.isIntact(ctx, blob) {
		return nil
	}
	return network.About(s.name, s.options.Retry(ctx, func() error {
		content, err := open()
		if err != nil {
			return err
		}
		defer func() { _ = content.Close() }()
		return s.write(blobFile(blob.Digest), content)
	}))
}

func (s layoutStore) putManifest(_ context.Context, m *Manifest, tag string) error {
	err := s.write(blobFile(m.descriptor.Digest), bytes.NewReader(m.raw))
	if err == nil && m.Subject != nil {
		err = s.add(m.descriptor, subjectAnnotation, s.name+"@"+m.Subject.Digest.String())
	}
	if err == nil && tag != "" {
		err = s.add(m.descriptor, tagAnnotation, s.name+":"+tag)
	}
	return network.About(s.dir, err)
}
