package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
)

// Open returns a queue that is closed with the test. It skips the test only if the selector's
// back end has no device, as under plain go test or on a machine without a GPU. Any error fails it.
func Open(t testing.TB, selector string) *sickle.Queue {
	t.Helper()
	backend, _, _ := strings.Cut(selector, ":")
	if !slices.ContainsFunc(sickle.Devices(), func(d *sickle.Device) bool { return strings.HasPrefix(d.ID(), backend) }) {
		t.Skipf("there is no %s device", backend)
	}
	q, err := sickle.NewQueue(sickle.On(selector))
	Must(t, err)
	t.Cleanup(func() { q.Close() })
	return q
}

// Hold returns a buffer that is discarded with the test.
func Hold(t testing.TB, roots ...any) *sickle.Buffer {
	t.Helper()
	b, err := sickle.NewBuffer(roots...)
	Must(t, err)
	t.Cleanup(func() { b.Discard() })
	return b
}

// NeedKernels skips the test under plain go test, where nothing is known of what a func touches.
func NeedKernels(t testing.TB) {
	t.Helper()
	if len(plugin.Backends) == 0 {
		t.Skip("kernels need sickle test")
	}
}
