package conformance

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/plan"
)

// mixed holds floats of many magnitudes, whose sum shows the order of its terms.
// Kernels round each product, so that Go's own result does not depend on fusing.
func mixed(seed, n int) []float32 {
	r := rand.New(rand.NewPCG(uint64(seed), 1))
	return Table(n, func(int) float32 { return float32(math.Ldexp(r.NormFloat64(), r.IntN(9))) })
}

func below(seed, n, limit int) []int32 {
	r := rand.New(rand.NewPCG(uint64(seed), 2))
	return Table(n, func(int) int32 { return int32(r.IntN(limit)) })
}

// A scheduled is a kernel with its data. It is made once for Go and once for each launch.
type scheduled struct {
	count  [3]int
	body   func(x, y, z int)
	memory any
	// refused means that the schedule must not take it.
	refused bool
}

// agreeUnder runs a kernel in the first of the schedules that a device has, if any. If Go panics
// for some items, the error must be that of one of them.
func agreeUnder(t *testing.T, schedules []pass.Schedule, setup func() scheduled, opts ...sickle.LaunchOption) {
	want, panics := setup(), map[sickle.Dim]*sickle.KernelError{}
	for i := range want.count[0] * want.count[1] * want.count[2] {
		item := sickle.Dim{X: i % want.count[0], Y: i / want.count[0] % want.count[1], Z: i / want.count[0] / want.count[1]}
		if failure := GoPanic(func() { want.body(item.X, item.Y, item.Z) }); failure != nil {
			panics[item] = failure
		}
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		forced := plan.Force(schedules...)
		defer forced.End()
		got := setup()
		err := q.For3(got.count[0], got.count[1], got.count[2], got.body, opts...)
		if refusal := forced.Refusal(); refusal != nil && !got.refused {
			t.Errorf("the schedule was refused: %v", refusal)
		}
		if len(panics) == 0 {
			Launched(t, q, err)
			Equal(t, got.memory, want.memory)
			return
		}
		failure := Panicked(t, q, err)
		if want := panics[failure.Item]; want == nil || failure.Msg != want.Msg || failure.Line != want.Line {
			t.Errorf("got %v, but for that item Go gives %v", failure, want)
		}
	})
}

func inLine(n int, memory any, body func(i int)) scheduled {
	return scheduled{count: [3]int{n, 1, 1}, memory: memory, body: func(i, _, _ int) { body(i) }}
}

func mustBeRefused(s scheduled) scheduled {
	s.refused = true
	return s
}
