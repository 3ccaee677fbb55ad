package worker

import (
	"errors"
	"math"

	"golang.org/x/sys/unix"
)

// addressSlack is room for what the kernel counts and Go does not, such as the stacks of threads.
const addressSlack = 256 << 20

// confine has the kernel refuse one huge allocation, which would come faster
// than the next look at the memory, and every new file, socket and pipe.
func confine(limits Limits) error {
	descriptors := uint64(0)
	if limits.AllowsIO {
		descriptors = math.MaxUint64
	}
	return errors.Join(setLimit(unix.RLIMIT_DATA, uint64(limits.Memory)+addressSlack), setLimit(unix.RLIMIT_NOFILE, descriptors))
}

// setLimit sets a soft limit. It leaves the hard one, so that the next task can have a higher one.
func setLimit(resource int, value uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return err
	}
	limit.Cur = min(value, limit.Max)
	return unix.Setrlimit(resource, &limit)
}
