package walk

// Progress is told when a step starts, and returns what to call at its end. Steps overlap. It may be nil.
type Progress func(step string) (end func())

// Start calls p, unless that is nil.
func (p Progress) Start(step string) (end func()) {
	if p == nil {
		return func() {}
	}
	return p(step)
}

// subject names a task in a step.
func (v *view) subject() string {
	if v.Object == nil {
		return v.walk.Dir
	}
	if name := phrase(v.Object.Ref()); !v.Secrets.In(name) {
		return name
	}
	return v.Object.key.Kind
}
