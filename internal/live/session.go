// Package live takes values from the fields of other objects: those of a
// cluster, of a file, or of the output itself.
//
// A job transforms its input in passes. The first looks nothing up, and so
// shows which object needs which. Each later one has the answers to what the
// one before asked, until no answer changes. Input without live values takes one pass.
package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flux-transform/flux-transform/internal/kube"
	"github.com/flux-transform/flux-transform/transform/schema"
)

// Cluster is a running API server.
type Cluster interface {
	// Get returns an object. If it does not exist yet, the error is a Missing.
	Get(kube.Ref) (*Object, error)
	// Schemas returns the cluster's schemas of a type, or nil. It is called concurrently.
	Schemas(kube.Type) *schema.Catalog
}

// Session is what the passes of one job know of other objects. While a pass
// runs it is safe for concurrent use. A nil *Session knows of none.
type Session struct {
	// Cluster, if set, is the only place to look. Otherwise the output is tried, then Saved.
	Cluster Cluster
	// Saved are objects that were read from a cluster. With neither that nor a
	// Cluster, an annotation that cannot be resolved is left for another program.
	Saved *Manifests

	mutex sync.Mutex
	// answers has each source that was asked for.
	answers map[Source]answer
	pending map[string]*Error
	// output and earlier are the objects and the holds of the previous pass; held are the holds of this one.
	output        *Manifests
	earlier, held []Hold
	// waiting has the objects of earlier, by name.
	waiting map[string][]kube.Ref
	needs   map[kube.Ref][]Source
}

type answer struct {
	value Value
	cause error
}

func (a answer) equals(other answer) bool {
	return a.value == other.value && fmt.Sprint(a.cause) == fmt.Sprint(other.cause)
}

// errNotYet is for a value that a later pass may have, and so gets no default.
const errNotYet = Missing("the object itself waits for a value")

// LeavesAnnotations reports whether an annotation without a value stays as it is.
func (s *Session) LeavesAnnotations() bool { return s.Cluster == nil && s.Saved == nil }

// Schemas returns the cluster's schemas of a type, or nil.
func (s *Session) Schemas(t kube.Type) *schema.Catalog {
	if s == nil || s.Cluster == nil {
		return nil
	}
	return s.Cluster.Schemas(t)
}

// Resolve returns a source's value.
func (s *Session) Resolve(source Source) (Value, *Error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	a, ok := s.answers[source]
	if !ok {
		if s.answers == nil {
			s.answers = map[Source]answer{}
		}
		a = s.lookUp(source)
		s.answers[source] = a
	}
	if a.cause != nil {
		return Value{}, &Error{Source: source, Cause: a.cause}
	}
	return a.value, nil
}

// Define returns a variable's value or its default. Call it before each pass.
func (s *Session) Define(v Variable) (Value, *Error) {
	if s.pending == nil {
		s.pending = map[string]*Error{}
	}
	value, err := s.Resolve(v.Source)
	switch {
	case err == nil:
	case v.Default != nil && IsMissing(err) && !errors.Is(err, errNotYet):
		value, err = Value{Text: *v.Default}, nil
	default:
		err.Variable = v.Name
	}
	s.pending[v.Name] = err
	return value, err
}

// Pending returns why Define had no value for a variable, or else nil.
func (s *Session) Pending(name string) *Error {
	if s == nil {
		return nil
	}
	return s.pending[name]
}

// Next ends a pass, and reports whether another would have other answers.
// A pass that failed lacks output, so that of the one before stays.
func (s *Session) Next(output func() *Manifests, hasFailed bool) bool {
	s.earlier, s.held = s.held, nil
	if len(s.answers) == 0 {
		return false
	}
	var held []kube.Ref
	for _, h := range s.earlier {
		held = append(held, h.Object)
	}
	s.waiting = byName(held)
	if s.Cluster != nil {
		s.output = &Manifests{}
	} else if s.output == nil || !hasFailed {
		s.output = output()
	}
	changed := false
	for source, old := range s.answers {
		a := s.lookUp(source)
		changed = changed || !a.equals(old)
		s.answers[source] = a
	}
	return changed
}

// Differs reports whether a cluster gives other answers than the last pass had.
func (s *Session) Differs(cluster Cluster) bool {
	for source, old := range s.answers {
		if !fromCluster(cluster, source).equals(old) {
			return true
		}
	}
	return false
}

func (s *Session) lookUp(source Source) answer {
	switch err := source.check(); {
	case err != nil:
		return answer{cause: err}
	case s.output == nil:
		return answer{cause: errNotYet}
	case s.Cluster != nil:
		return fromCluster(s.Cluster, source)
	case slices.ContainsFunc(s.waiting[source.SourceRef.Name], source.names):
		return answer{cause: errNotYet}
	}

	// The output is what the cluster will hold, and Saved has what only a cluster adds.
	value, err := s.output.take(source)
	uncut := source
	uncut.Pattern, uncut.Value = "", ""
	if whole, _ := s.output.take(uncut); strings.Contains(whole.Text, "${") {
		value, err = Value{}, Missing("the field still holds a placeholder")
	}
	if IsMissing(err) && s.Saved != nil {
		source.IsNearby = true // A saved object without a namespace is cluster-scoped.
		if saved, savedErr := s.Saved.take(source); !errors.Is(savedErr, ErrNoObject) {
			return answer{saved, savedErr}
		}
	}
	return answer{value, err}
}

func fromCluster(cluster Cluster, source Source) answer {
	object, err := cluster.Get(source.SourceRef)
	if err != nil {
		return answer{cause: err}
	}
	value, err := source.From(object)
	return answer{value, err}
}
