package variant

import (
	"math"
	"time"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// Prepared is a launch that is ready to be submitted. It no longer refers to the call that
// it was made from. It may be used again for another, and then allocates nothing.
type Prepared struct {
	// Variant is the same pointer whenever it is the same code.
	Variant *Code
	// MustWait means that the launch has to wait for its result, as if it wrote ordinary memory.
	MustWait bool
	// Compiling adds up the time spent on new variants, until the runtime takes that.
	Compiling time.Duration

	report Reporter
	options
	refusal      pass.Refusal // why it has no plan
	group        [3]int       // zero unless it is a ForGroups
	params       []int64
	mayAlias     uint64
	localBytes   int
	maxGroups    int // in one grid
	frameGroups  int // that have frames in global memory, or 0
	grid         plugin.Launch
	next         [3]int  // the first group of the next grid
	instructions float64 // see [Prepared.Instructions]
}

// options is the part of a family's key that the request gives.
type options struct {
	offset, fastMath, reassociate, stoppable bool
	schedule                                 pass.Schedule // of its plan, if it has one
}

// maxStoppableGroups bounds a grid that may be stopped, since a GPU takes about 1 ns to start and drop each group.
const maxStoppableGroups = 1 << 23

func (p *Prepared) start(r *plugin.Request, inPlace bool) {
	p.options, p.report = options{}, Reporter{}
	p.offset, p.fastMath, p.reassociate, p.stoppable = r.Offset != [3]int{}, r.FastMath, r.Reassociate, r.Stoppable
	p.report.count, p.report.first = r.Count, r.Offset
	p.group, p.maxGroups, p.frameGroups, p.MustWait = r.Group, math.MaxInt, 0, false
	if r.Stoppable && !inPlace {
		p.maxGroups = maxStoppableGroups
	}
}

func (p *Prepared) use(v *variant) {
	p.report.variant, p.Variant = v, v.Code
	if !v.countsGroups {
		p.localBytes = int(v.LocalBytes)
	}
}

func (p *Prepared) finish(call *capture.Call) {
	v := p.report.variant
	p.MustWait = v.Code.MayPanic && call.HasLostStores()
	if v.formats {
		p.report.interfaces = map[[2]int64]any{}
		call.Interfaces(func(x any, typeWord uint64, param int) {
			p.report.interfaces[[2]int64{int64(typeWord), p.params[param]}] = x
		})
	}
}

// Reporter returns what is needed to read the launch's record and output. A copy of it outlasts p's next use.
func (p *Prepared) Reporter() *Reporter { return &p.report }

// Params are the linked kernel's, of whose inputs only the offsets are as the launch gave them.
func (p *Prepared) Params() []int64 { return p.params }

// Schedule is that of the launch's plan, or nil.
func (p *Prepared) Schedule() pass.Schedule { return p.schedule }

// FormatsInterfaces reports whether the variant's messages need the values that a launch captured.
func (p *Prepared) FormatsInterfaces() bool { return p.report.variant.formats }

// Buffers are the device's addresses of what a kernel needs beside its data, as far as its [Code] says so.
type Buffers struct {
	Constants uint64 // a copy of Code.Constants
	Claim     uint64 // 4 bytes of device memory that do not hold Ticket
	Ticket    uint32 // not 0
	Record    uint64 // RecordBytes bytes of host memory
	Output    uint64 // OutputBytes bytes, the first OutputHeader zeroed
}

// Sizes of what a kernel reports.
const (
	// RecordBytes is the size of a panic record. Its first 4 bytes hold the
	// launch's Ticket if an item has panicked.
	RecordBytes = launch.RecordBytes
	// OutputBytes caps what one launch may print, before formatting.
	OutputBytes  = launch.OutputBytes
	OutputHeader = launch.OutputHeader
)

// Instructions estimates those of all the launch's items together. It is 0 unless the cache [Cache.Estimates].
func (p *Prepared) Instructions() float64 { return p.instructions }

// Groups counts those of all the launch's grids.
func (p *Prepared) Groups() int { return p.groupsIn(0) * p.groupsIn(1) * p.groupsIn(2) }

// LimitGroups bounds the grids from the next one on.
func (p *Prepared) LimitGroups(n int) { p.maxGroups = n }

// PlaceFrames bounds the grids so that their frames in global memory take about
// budget bytes, or else those of one group. It returns how much they do take.
func (p *Prepared) PlaceFrames(budget int64) (bytes int64) {
	v := p.report.variant
	if v.GlobalFrameBytes == 0 {
		return 0
	}
	threads, last := 1, 0 // of a group; the last that may have an item
	for d, size := range v.Signature.GroupSize {
		active := size
		if !v.countsGroups && !v.Cooperates {
			active = min(size, p.report.count[d])
		}
		threads, last = threads*size, last+(active-1)*threads
	}
	p.frameGroups = min(p.groupsIn(0), max(1, int(budget/v.GlobalFrameBytes)/threads))
	return int64((p.frameGroups-1)*threads+last+1) * v.GlobalFrameBytes
}

// Grid returns grid number i of the launch, or nil after the last. The calls count up from 0.
// The grid is valid until the next use of p.
func (p *Prepared) Grid(i int, b Buffers) *plugin.Launch {
	if i == 0 {
		p.next = [3]int{}
	} else if p.next == [3]int{} {
		return nil
	}
	p.placeGrid()
	p.params[launch.InputConstants], p.params[launch.InputClaim] = int64(b.Constants), int64(b.Claim)
	p.params[launch.InputTicket], p.params[launch.InputRecord] = int64(b.Ticket), int64(b.Record)
	p.params[launch.InputOutput] = int64(b.Output)
	g := &p.grid
	g.LocalBytes, g.Args = p.localBytes, g.Args[:0]
	for args := p.report.variant.Args; len(args) > 0; args = args[1:] {
		g.Args = append(g.Args, uint64(args[0].Value(p.params)))
	}
	return g
}

// groupsIn counts the launch's groups in a dimension.
func (p *Prepared) groupsIn(d int) int {
	v, count := p.report.variant, p.report.count[d]
	switch {
	case v.countsGroups:
		return count
	case count > v.Tile[d]:
		return (count-1)/v.Tile[d] + 1
	}
	return 1
}

// placeGrid sets the extent and the first group of the next grid: a part of a row, some rows, or some planes.
func (p *Prepared) placeGrid() {
	v, g, room := p.report.variant, &p.grid, p.maxGroups
	whole, carry := true, true // the dimensions so far are covered; they have reached their end
	for d, count := range p.report.count {
		tile, groups, first := v.Tile[d], p.groupsIn(d), p.next[d]
		if v.countsGroups {
			count *= tile
		}
		g.Groups[d] = 1
		if whole {
			g.Groups[d] = min(room, v.maxGroups[d], groups-first)
		}
		if p.frameGroups > 0 {
			g.Groups[d] = min(g.Groups[d], [3]int{p.frameGroups, 1, 1}[d])
		}
		whole = whole && g.Groups[d] == groups
		if room < math.MaxInt {
			room /= g.Groups[d]
		}
		if carry {
			p.next[d] += g.Groups[d]
			if carry = p.next[d] == groups; carry {
				p.next[d] = 0
			}
		}
		g.Items[d] = min(g.Groups[d]*tile, count-first*tile) / v.PerThread[d]
		p.params[launch.InputFirstGroup+d] = int64(first)
		if v.Cooperates {
			g.Items[d] = g.Groups[d] * v.Signature.GroupSize[d]
		}
	}
	g.SlackDims = 0
	if whole {
		g.SlackDims = v.slackDims
	}
}
