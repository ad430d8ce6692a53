package runtime

import (
	"cmp"
	"math"
	"sync/atomic"
	"time"

	"github.com/sickle/sickle/internal/plugin/sys/clock"
)

// A GPU that drives a display is reset if one grid runs for 2 seconds. There a launch that may take long is
// cut into grids, each of which is timed to size the next. Any other launch is submitted whole, and does not wait.

const (
	// gridTime leaves room for a grid whose items are 40 times as costly as those before it.
	gridTime = 50 * time.Millisecond
	// An item that the device runs among all that it holds takes this long for an instruction, if each
	// load misses the caches. With no loads the fastest GPUs are about 200 times as quick.
	slowestInstruction = 1e-6
	// growth bounds a grid by the one before it, since the first items of a range are often its cheapest.
	growth = 4
	// firstGrids is the fewest grids of a kernel that has never been timed, whose costly items may lie anywhere.
	firstGrids = 128
	// doubt slows the known pace with each launch that is not timed, so that one is timed again in the end.
	doubt = 1.02
)

// pace is a kernel's seconds for an instruction of an item, on a full device, or 0 if it has never been timed.
type pace struct{ bits atomic.Uint64 }

func (p *pace) load() float64         { return math.Float64frombits(p.bits.Load()) }
func (p *pace) store(seconds float64) { p.bits.Store(math.Float64bits(seconds)) }

// pacer sizes the grids of one launch, in groups.
type pacer struct {
	groupWork   float64 // seconds for a group, at a pace of 1
	next        int     // 0 if the launch need not be cut
	least, most int     // a smaller grid would leave the device idle, and take no less time
	slowest     float64 // the pace of its slowest grid so far
}

// start takes the launch's instructions, as estimated for all of its items together.
func (c *pacer) start(p *pace, instructions float64, groups, groupSize, residentItems int) {
	*c = pacer{groupWork: instructions / float64(groups) / float64(residentItems), least: max(1, residentItems/groupSize/4)}
	known := p.load()
	switch fitting := c.fitting(cmp.Or(known, slowestInstruction)); {
	case fitting >= groups && known > 0:
		p.store(min(known*doubt, max(known, slowestInstruction)))
	case fitting >= groups:
	case known > 0:
		c.next, c.most = fitting, growth*fitting
	default:
		c.next, c.most = fitting, max(fitting, groups/firstGrids)
	}
}

func (c *pacer) fitting(pace float64) int {
	const plenty = 1 << 53
	groups := int(min(gridTime.Seconds()/(pace*c.groupWork), plenty))
	return max(groups-groups%c.least, c.least)
}

// note takes the time of a grid.
func (c *pacer) note(groups int, took time.Duration) {
	seconds := max(took, time.Microsecond).Seconds() / (float64(groups) * c.groupWork)
	// A grid that a row's end or the range's cut short says little, unless it was slow.
	if 2*groups >= c.next || took > gridTime {
		c.slowest = max(c.slowest, seconds)
		c.next = min(c.fitting(seconds), growth*c.next, c.most)
	}
}

// planGrids decides whether a launch that has its kernel is to be cut.
func (o *operation) planGrids() {
	if info := o.queue.device.info; info.Watchdog {
		const smallGPU = 2048
		p, size := o.prepared, o.kernel.Signature.GroupSize
		o.pacer.start(&o.kernel.pace, p.Instructions(), p.Groups(), size[0]*size[1]*size[2],
			cmp.Or(info.Target.ResidentItems, smallGPU))
	}
}

// launchPaced runs the grids one at a time. The host's clock times them, since some drivers' own is wrong.
func (o *operation) launchPaced() error {
	q, d := o.queue, o.queue.device
	if err := d.finish(q.stream); err != nil {
		return err
	}
	for i := 0; ; i++ {
		o.prepared.LimitGroups(o.pacer.next)
		grid := o.prepared.Grid(i, o.buffers)
		if grid == nil {
			o.kernel.pace.store(o.pacer.slowest)
			q.launches.Add(1)
			return nil
		}
		start := clock.Elapsed()
		if err := o.launchGrid(grid, false); err != nil {
			return err
		}
		if err := d.finish(q.stream); err != nil {
			return err
		}
		o.pacer.note(grid.Groups[0]*grid.Groups[1]*grid.Groups[2], clock.Elapsed()-start)
	}
}
