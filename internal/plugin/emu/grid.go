package emu

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sickle/sickle/internal/plugin"
)

// grid is one launch. Its groups start in order, and each runs to its end on one worker.
type grid struct {
	*program
	plugin.Launch
	memory *space
	checks bool
	lost   <-chan struct{}

	started atomic.Int64 // groups
	stopped atomic.Bool  // by an abort or a fault
	fault   *plugin.Fault

	shadows  shadows
	releases sync.Map // *releases, by the group's index
	relays   relays
}

func newGrid(p *program, l *plugin.Launch, memory *space, checks bool) (*grid, error) {
	switch {
	case !within(l.Groups, Target.MaxGroups):
		return nil, fmt.Errorf("emu: a grid of %v is empty or past the limit of %v", l.Groups, Target.MaxGroups)
	case l.LocalBytes < 0 || l.LocalBytes > Target.LocalBytes:
		return nil, fmt.Errorf("emu: %d bytes of local memory are past the limit of %d", l.LocalBytes, Target.LocalBytes)
	case len(l.Args) != len(p.params):
		return nil, fmt.Errorf("emu: %d arguments for %d parameters", len(l.Args), len(p.params))
	}
	g := &grid{program: p, Launch: *l, memory: memory, checks: checks}
	g.Args = slices.Clone(l.Args)
	return g, nil
}

func (g *grid) run() error {
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), product(g.Groups)) - 1 {
		helpers.Go(g.work)
	}
	g.work()
	helpers.Wait()
	g.shadows.forget()
	if g.fault != nil {
		return g.fault
	}
	return nil
}

func (g *grid) work() {
	w, ok := g.workers.Get().(*worker)
	if !ok {
		w = newWorker(g.program)
	}
	w.join(g)
	for !g.over() {
		index := int(g.started.Add(1) - 1)
		if index >= product(g.Groups) {
			break
		}
		w.runGroup(index)
	}
	w.leave()
	g.workers.Put(w)
}

func (g *grid) over() bool { return g.stopped.Load() || isClosed(g.lost) }

// stop ends the launch, for a fault or, with nil, an abort. Only the first
// cause counts, since the rest may follow from it.
func (g *grid) stop(fault *plugin.Fault) {
	if !g.stopped.Swap(true) {
		g.fault = fault
	}
}

// place is the position of element number index in a box, in the order X, Y, Z.
func place(index int, size [3]int) [3]int {
	return [3]int{index % size[0], index / size[0] % size[1], index / size[0] / size[1]}
}
