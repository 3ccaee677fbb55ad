package outdir

import (
	"os"
	"os/signal"
	"syscall"
)

// holdSignals puts off a request to end the process until deliver is called.
func holdSignals() (deliver func()) {
	held := make(chan os.Signal, 1)
	signal.Notify(held, os.Interrupt, syscall.SIGTERM)
	return func() {
		signal.Stop(held)
		if self, err := os.FindProcess(os.Getpid()); err == nil && len(held) > 0 {
			_ = self.Signal(<-held) // Where that cannot be sent, the run ends by itself.
		}
	}
}
