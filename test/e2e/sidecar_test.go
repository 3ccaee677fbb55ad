//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// sidecar runs under the chart's RBAC, and sees only the SourceTransforms of its test.
type sidecar struct {
	*process
	world                             *world
	command                           []string
	storage, address, metrics, health string
	// said is the log of its earlier lives.
	said string
}

func (w *world) newSidecar(flags ...string) *sidecar {
	w.Helper()
	s := &sidecar{world: w, storage: w.TempDir(), address: freeAddress(w), metrics: freeAddress(w), health: freeAddress(w)}
	s.command = slices.Concat([]string{
		inScratch("sidecar"), "--watch-label-selector=test=" + w.namespace, "--log-level=debug", "--max-retry-delay=2s",
		"--storage-path=" + s.storage, "--storage-addr=" + s.address, "--metrics-addr=" + s.metrics, "--health-addr=" + s.health,
	}, flags)
	if w.sidecars = append(w.sidecars, s); len(w.sidecars) == 1 {
		w.Cleanup(w.inspect)
	}
	return s
}

func (w *world) startSidecar(flags ...string) *sidecar {
	w.Helper()
	return w.newSidecar(flags...).start()
}

func (s *sidecar) start() *sidecar {
	s.world.Helper()
	if s.process != nil {
		s.said += s.log()
	}
	s.process = start(s.world, "sidecar", s.command...)
	eventually(s.world, func() error {
		_, err := download("http://" + s.health + "/readyz")
		return err
	})
	return s
}

// crash kills it and wipes its storage, as the loss of a pod does.
func (s *sidecar) crash() {
	s.world.Helper()
	if err := s.stop(syscall.SIGKILL); err == nil || !strings.Contains(err.Error(), "killed") {
		s.world.Fatalf("the sidecar had ended already: %v", err)
	}
	check(s.world, os.RemoveAll(s.storage))
}

// metric adds up the series whose lines start so.
func (s *sidecar) metric(prefix string) (sum float64) {
	s.world.Helper()
	text, err := download("http://" + s.metrics + "/metrics")
	check(s.world, err)
	for _, match := range regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(prefix)+`.* (\S+)$`).FindAllStringSubmatch(text, -1) {
		value, err := strconv.ParseFloat(match[1], 64)
		check(s.world, err)
		sum += value
	}
	return sum
}

func (s *sidecar) reconciles() float64 { return s.metric("controller_runtime_reconcile_total") }

// settle waits until it has reconciled more than so many times, and has no work left.
func (s *sidecar) settle(reconciles float64) {
	s.world.Helper()
	eventually(s.world, func() error {
		if s.reconciles() <= reconciles || s.metric("workqueue_depth")+s.metric("controller_runtime_active_workers") > 0 {
			return fmt.Errorf("the sidecar has not come to rest after more than %v reconciles", reconciles)
		}
		return nil
	})
}

func (s *sidecar) renders() int { return strings.Count(s.log(), `"msg":"rendering"`) }
