package simd

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// Limits on giving each value several registers.
const (
	maxSpillShare     = 0.12 // of the time
	maxScatteredShare = 0.25 // of the work; each lane that walks its own memory also takes room in the cache
	maxWideValues     = 3000
	maxWideFrame      = 128 // bytes
	maxWalkValues     = 150
	longChain         = 40 // ops, beyond which the processor cannot overlap one vector with the next
)

// maxVectorFrame is the most private memory for which items run in lanes. Each lane has a frame,
// and beyond this they would not fit the caches that one does.
const maxVectorFrame = 512 << 10

// maxVectorAtomics is the most atomic ops for which items run in lanes.
// Each becomes a loop, which is slow to compile and gains nothing.
const maxVectorAtomics = 512

// What a count of instructions misses.
const (
	divergenceCost = 1.5 // lanes idle while others finish a loop
	latencyCost    = 1.5 // one register a value leaves the processor waiting
)

// vectorForms compiles the kernel for as many lanes as pay. More lanes than a
// register has give the processor independent work, which hides latency, until
// registers run short. Where items may be long and few, a narrow form follows.
func (m *compilation) vectorForms() ([]function, error) {
	native := m.isa.VectorBytes / 4
	narrow, err := spmd.Vectorise(m.kernel, native, m.trace)
	if err != nil || narrow.Bytes > maxMemory {
		return nil, err
	}
	w := m.survey(narrow)
	compile := func(lanes int) (_ function, err error) {
		program := narrow
		if lanes != native {
			if program, err = spmd.Vectorise(m.kernel, lanes, m.trace); err != nil {
				return function{}, err
			}
		}
		return lower(program, m.options(lanes, w.maskLane())), nil
	}
	lanes := native * w.registers(m.kernel, narrow.Speculates)
	for lanes > native && m.kernel.Kernel.GroupSize[0]%lanes != 0 {
		lanes /= 2
	}
	best, err := compile(lanes)
	for err == nil && best.lanes > native && !w.walks && best.SpillCycles > maxSpillShare*best.Cycles {
		var narrower function
		if narrower, err = compile(best.lanes / 2); narrower.Cycles > best.Cycles {
			break // the spills cost less than repeating the uniform work
		}
		best = narrower
	}
	forms := []function{best}
	if best.lanes > native && m.Divisible && w.loops {
		f := lower(narrow, m.options(native, w.maskLane()))
		f.Cycles = latencyCost * max(f.Cycles, best.Cycles)
		forms = append(forms, f)
	}
	for i := 0; i < len(forms) && w.divergent; i++ {
		forms[i].Cycles *= divergenceCost
	}
	return forms, err
}

// maskLane is the size of lane for which masks are best kept.
func (w workload) maskLane() int {
	if w.work64 > w.work32 {
		return 8
	}
	return 4
}

// registers is the most that a value of 4 bytes should take.
func (w workload) registers(kernel *ir.Func, speculates bool) int {
	if kernel.NumValues() > maxWideValues || kernel.Kernel.FrameBytes > maxWideFrame && !w.walks {
		return 1
	}
	work := w.work32 + w.work64
	latencyBound, scatters := w.loops || work > longChain && !speculates, w.scattered > maxScatteredShare*work
	if latencyBound && !w.divergent && !scatters {
		return 16 / w.maskLane()
	}
	return 8 / w.maskLane()
}

// workload sums up a program.
type workload struct {
	work32, work64   float64 // on vectors, by the size of their lanes
	scattered        float64 // the accesses among that work whose lanes are far apart
	loops, divergent bool    // it has loops of the kernel's own; and one that lanes leave at different times
	// walks says that it is small, and its lanes each keep a stack, as in a tree's search. Each
	// turn is then one chain of loads, and a second vector fills the waits even if it spills.
	walks bool
}

func (m *compilation) survey(p *spmd.Program) (w workload) {
	for _, b := range p.Order {
		if p.Odds(b) < mach.Rare {
			continue
		}
		depth := 0.0
		for loop := p.Flow.LoopOf(b); loop != nil; loop = loop.Parent {
			if p.Turns[loop.Header] == 0 {
				depth++
				w.loops, w.divergent = true, w.divergent || len(p.EarlyExits(loop)) > 0
			}
		}
		for _, v := range b.Values {
			if v.Op.IsMemory() && depth > 0 {
				if s := p.Shape(v.Args[0]); s != spmd.Uniform && !m.isa.IsClose(s.Stride, int(v.Access.Cell.Size())) {
					w.scattered += math.Pow(loopTurns, depth)
				}
			}
			switch {
			case p.Shape(v).Kind == spmd.Linear || v.Type == ir.Ptr:
			case v.Type.Size() == 4:
				w.work32 += math.Pow(loopTurns, depth)
			case v.Type.Size() == 8:
				w.work64 += math.Pow(loopTurns, depth)
			}
		}
	}
	w.walks = w.divergent && !p.Interleaved && m.Divisible && analysis.Size(m.kernel) <= maxWalkValues
	return w
}
