package outdir

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockRetry = 10 * time.Millisecond

// lock keeps other runs from an output folder. It covers the parent, since a
// swap replaces the folder itself, and the folder, since a run in a container
// may see it below another parent.
type lock struct {
	held []*flock.Flock
	// ownsParent is set if no other run can have a stage beside the folder.
	ownsParent bool
}

// acquire waits for the lock of dir, which need not exist.
func acquire(ctx context.Context, dir string) (*lock, error) {
	l, parent := &lock{}, filepath.Dir(dir)
	l.ownsParent = l.add(ctx, parent, flock.SetFlag(os.O_RDONLY))
	if !isSameFolder(parent, dir) {
		l.add(ctx, dir, flock.SetFlag(os.O_RDONLY))
	}
	_, err := os.Stat(parent)
	if !l.ownsParent && err == nil {
		// Windows and NFS lock only files. Where this fails too, the run goes on without a lock.
		l.add(ctx, filepath.Join(os.TempDir(), fmt.Sprintf("flux-transform-%.8x.lock", sha256.Sum256([]byte(strings.ToLower(dir))))))
	}
	if ctx.Err() != nil {
		l.release()
		return nil, ctx.Err()
	}
	return l, nil
}

// add waits for one file or folder, and reports whether it is now locked.
func (l *lock) add(ctx context.Context, path string, options ...flock.Option) bool {
	file := flock.New(path, options...)
	isLocked, _ := file.TryLockContext(ctx, lockRetry)
	l.held = append(l.held, file)
	return isLocked
}

func (l *lock) release() {
	for _, file := range l.held {
		_ = file.Unlock() // The system releases it when the process ends.
	}
}

func isSameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
