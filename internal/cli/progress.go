package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/flux-transform/flux-transform/internal/report"
)

const (
	// progressDelay keeps a short run from flickering.
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// progress shows, in one line of a terminal, the latest step that is under way. It is safe for concurrent use.
type progress struct {
	terminal io.Writer

	mutex sync.Mutex
	steps []*string
	shown string
	// timer is set from the first step until the line is cleared.
	timer *time.Timer
}

func (p *progress) start(step string) (end func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.steps = append(p.steps, &step)
	if p.timer == nil {
		p.timer = time.AfterFunc(progressDelay, p.draw)
	}
	return func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.steps = slices.DeleteFunc(p.steps, func(other *string) bool { return other == &step })
	}
}

func (p *progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer == nil {
		return
	}
	p.timer.Reset(progressInterval)
	if last := len(p.steps) - 1; last >= 0 && *p.steps[last] != p.shown {
		p.shown = *p.steps[last]
		fmt.Fprintf(p.terminal, "%s%.*s", eraseLine, p.width()-1, report.Printable(p.shown))
	}
}

// width returns the terminal's width. A longer line would wrap, and could not be erased.
func (p *progress) width() int {
	if file, ok := p.terminal.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 80
}

// clear erases the line. Call it before anything else is written.
func (p *progress) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.shown != "" {
		fmt.Fprintf(p.terminal, "%s", eraseLine)
	}
	p.steps, p.shown, p.timer = nil, "", nil
}
