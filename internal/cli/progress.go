package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/flux-transform/flux-transform/internal/output/report"
)

// progressDelay keeps a short run from flickering.
const progressDelay = 300 * time.Millisecond

// progress keeps one line of a terminal up to date.
type progress struct {
	terminal io.Writer
	start    time.Time
	isShown  bool
}

func (p *progress) update(done, known int, name string) {
	if time.Since(p.start) >= progressDelay {
		p.isShown = true
		fmt.Fprintf(p.terminal, "\r\x1b[K[%d/%d] building %.60s", done+1, known, report.Printable(name))
	}
}

func (p *progress) clear() {
	if p.isShown {
		p.isShown = false
		fmt.Fprintf(p.terminal, "\r\x1b[K")
	}
}
