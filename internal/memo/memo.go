// Package memo makes the value for a key once.
package memo

import (
	"context"
	"sync"
)

// Map remembers a value for each key. Callers who ask while it is being made wait for it.
// The zero value is ready, and safe for concurrent use.
type Map[Key comparable, Value any] struct{ entries sync.Map }

type entry[Value any] struct {
	sync.Mutex
	value Value
	err   error
	done  bool
}

// Get returns the value for a key, and calls create if there is none yet.
func (m *Map[Key, Value]) Get(key Key, create func() Value) Value {
	value, _ := m.Try(context.Background(), key, func() (Value, error) { return create(), nil })
	return value
}

// Try is Get for a value that may fail. It remembers the failure too, unless ctx has ended: the next caller may have more time.
func (m *Map[Key, Value]) Try(ctx context.Context, key Key, create func() (Value, error)) (Value, error) {
	stored, _ := m.entries.LoadOrStore(key, new(entry[Value]))
	e := stored.(*entry[Value])
	e.Lock()
	defer e.Unlock()
	if !e.done {
		e.value, e.err = create()
		e.done = e.err == nil || ctx.Err() == nil
	}
	return e.value, e.err
}
