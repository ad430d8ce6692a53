package runtime_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/test/conformance"
)

// watched returns a queue on a GPU with a watchdog, and a func that tells how many grids have run since its last call.
func watched(t *testing.T) (q *sickle.Queue, grids func() int32) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU, func(info *plugin.Info) { info.Watchdog = true })
	var n atomic.Int32
	r.SetHook(func(call string) error {
		if call == "Launch" {
			n.Add(1)
		}
		return nil
	})
	return r.queue(t), func() int32 { return n.Swap(0) }
}

// visit ends its loop early, so that a test can afford what the estimate takes for long.
func visit(cell *int32, turns int) {
	for range turns {
		if *cell++; *cell%2 == 1 {
			break
		}
	}
}

func TestALongLaunchIsCutIntoGrids(t *testing.T) {
	q, grids := watched(t)
	const nx, ny, nz = 700, 11, 3
	cells, turns := make([]int32, nx*ny*nz), 0
	launches := map[string]func() error{
		"For": func() error { return q.For(len(cells), func(i int) { visit(&cells[i-5], turns) }, sickle.Offset(5)) },
		"For3": func() error {
			return q.For3(nx, ny, nz, func(x, y, z int) { visit(&cells[(z*ny+y)*nx+x], turns) })
		},
		"ForGroups": func() error {
			return q.ForGroups(sickle.Size(7, ny, nz), sickle.Size(100), func(it sickle.Item) {
				at := it.Global()
				visit(&cells[(at.Z*ny+at.Y)*nx+at.X], turns)
			})
		},
		"Batch": func() error {
			b := conformance.Hold(t, cells)
			return errors.Join(q.Batch(func() error { return q.For(len(cells), func(i int) { visit(&cells[i], turns) }) }), b.Close())
		},
	}
	for name, launch := range launches {
		turns = 3
		if must(t, launch()); grids() != 1 {
			t.Errorf("%s was cut, though its loop is short", name)
		}
		turns = 1 << 24
		clear(cells)
		must(t, launch())
		if n := grids(); n < 4 {
			t.Errorf("%s took %d grids", name, n)
		}
		conformance.Equal(t, cells, slices.Repeat([]int32{1}, len(cells)))
	}
	if got := q.Stats().Launches; got != int64(2*len(launches)) {
		t.Errorf("Stats counts %d launches", got)
	}

	clear(cells)
	if err := q.For(len(cells)+1, func(i int) { visit(&cells[i], turns) }); !errors.As(err, new(*sickle.KernelError)) {
		t.Errorf("a panic in the last grid gave %v", err)
	}
}
