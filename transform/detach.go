package transform

import (
	"strings"
	"unsafe"
)

// A run reads the caller's bytes in place, which saves a quarter of its memory.
// The caller may use them again afterwards, so no string of a result may point into them.

// detach copies the strings of a file's findings that are parts of its data.
func (f *file) detach(changes []Change, images []Image, diagnostics []Diagnostic) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(f.Data)))
	own := func(texts ...*string) {
		for _, text := range texts {
			if uintptr(unsafe.Pointer(unsafe.StringData(*text)))-start < uintptr(len(f.Data)) {
				*text = strings.Clone(*text)
			}
		}
	}
	for i := range changes {
		c := &changes[i]
		own(&c.Object, &c.Field, &c.Before, &c.After)
		for j := range c.Variables {
			own(&c.Variables[j])
		}
	}
	for i := range images {
		image := &images[i]
		own(&image.Object, &image.Field, &image.Reference, &image.Mirror, &image.Left)
	}
	for i := range diagnostics {
		d := &diagnostics[i]
		own(&d.Object, &d.Field, &d.Message, &d.Fix, &d.Source)
	}
}
