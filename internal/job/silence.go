package job

import (
	"io"
	"log"
	"os"
)

// SilenceKustomize drops the notes that kustomize prints by itself, which would
// break a report in JSON or act as workflow commands. Take os.Stderr before the call.
func SilenceKustomize() {
	log.SetOutput(io.Discard)
	if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		os.Stderr = null
	}
}
