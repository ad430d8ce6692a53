package conformance

import (
	"errors"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/runtime/opaque"
)

func increment(q *sickle.Queue, s []int32) error { return q.For(len(s), func(i int) { s[i]++ }) }

// traffic checks the bytes that a step moves. A device that works in place moves none.
func traffic(t *testing.T, q *sickle.Queue, toDevice, toHost int64, step func() error) {
	t.Helper()
	before := q.Stats()
	Must(t, step())
	after := q.Stats()
	if opaque.Queue(q).Device().Info().InPlace {
		toDevice, toHost = 0, 0
	}
	Equal(t, [2]int64{after.BytesToDevice - before.BytesToDevice, after.BytesToHost - before.BytesToHost}, [2]int64{toDevice, toHost})
}

// refusedOffHost checks that each device but host refuses a body that the build cannot be sure is launched.
func refusedOffHost(t *testing.T, reason string, bodies ...func(int)) {
	t.Helper()
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("host runs all of Go")
		}
		for i, body := range bodies {
			err := errors.Join(q.For(1, body), q.Wait())
			if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), reason) {
				t.Errorf("body %d gives %v", i, err)
			}
		}
	})
}

// pastHeap checks that a launch fails for its HeapBytes, and that the queue goes on working.
func pastHeap(t *testing.T, q *sickle.Queue, err error) {
	t.Helper()
	if failure := Panicked(t, q, err); !errors.Is(failure, sickle.ErrOutOfMemory) || !strings.Contains(failure.Msg, "HeapBytes") {
		t.Errorf("got %v", failure)
	}
	got := make([]int, 3)
	Must(t, q.For(len(got), func(i int) { got[i] = i }))
	Equal(t, got, []int{0, 1, 2})
}

// spelled is a string that a kernel can return.
type spelled [120]byte

func spell(s string) (out spelled) {
	out[copy(out[:len(out)-1], s)] = byte(len(s))
	return out
}

func oneIf(c bool) int {
	if c {
		return 1
	}
	return 0
}
