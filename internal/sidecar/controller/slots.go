package controller

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// slots bound the number of slow renders, so that others are never held up for long.
// Objects get a slot in the order in which they asked.
type slots struct {
	wake func(types.NamespacedName)

	mutex sync.Mutex
	free  int
	queue []claim
}

// claim is an object that waits for a slot, with the inputs that proved slow.
type claim struct {
	key    types.NamespacedName
	inputs inputs
}

// isQueued reports whether these very inputs wait. Others may be quick, and deserve a try.
func (s *slots) isQueued(c claim) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Contains(s.queue, c)
}

// take returns false if the object must wait. It is woken when its turn comes.
func (s *slots) take(c claim) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	i := s.placeOf(c.key)
	if i < 0 {
		i, s.queue = len(s.queue), append(s.queue, c)
	}
	if i >= s.free {
		s.queue[i] = c
		return false
	}
	s.queue, s.free = slices.Delete(s.queue, i, i+1), s.free-1
	return true
}

// release gives back a slot that was taken.
func (s *slots) release() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.free++
	s.wakeFirst()
}

// leave gives up an object's place in the queue, if it has one.
func (s *slots) leave(key types.NamespacedName) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if i := s.placeOf(key); i >= 0 {
		s.queue = slices.Delete(s.queue, i, i+1)
		s.wakeFirst()
	}
}

func (s *slots) placeOf(key types.NamespacedName) int {
	return slices.IndexFunc(s.queue, func(c claim) bool { return c.key == key })
}

func (s *slots) wakeFirst() {
	for _, c := range s.queue[:min(s.free, len(s.queue))] {
		s.wake(c.key)
	}
}
