package batch

import (
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
)

// A miscompile changes the values that have some op.
type miscompile struct {
	name  string
	op    ir.Op
	apply func(*ir.Value)
}

func become(op ir.Op) func(*ir.Value) { return func(v *ir.Value) { v.Op = op } }

// aborts reports whether b starts the few blocks that report a panic.
func aborts(b *ir.Block) bool {
	for range 3 {
		if len(b.Succs) > 0 {
			b = b.Succs[len(b.Succs)-1]
		}
	}
	return b.Exit == ir.ExitAbort
}

// None of these can make a loop endless.
var miscompiles = []miscompile{
	{"a signed shift that brings in zeros", ir.OpShrS, become(ir.OpShrU)},
	{"a signed remainder taken as unsigned", ir.OpRemS, become(ir.OpRemU)},
	{"an int8 that wraps at 16 bits", ir.OpSExt8, become(ir.OpSExt16)},
	{"a float < that holds for equal values", ir.OpFLt, become(ir.OpFLe)},
	{"an unsigned value converted as signed", ir.OpUToF, become(ir.OpSToF)},
	{"a bounds check that is off by one", ir.OpLtU, func(v *ir.Value) {
		if b := v.Block; b.Exit == ir.ExitBranch && b.Args[0] == v && aborts(b.Succs[1]) {
			v.Op = ir.OpLeU
		}
	}},
	{"a barrier that waits only for the sub-group", ir.OpBarrier, become(ir.OpSubBarrier)},
	{"an int16 loaded without its sign", ir.OpLoad, func(v *ir.Value) {
		if v.Access.Cell == ir.CellS16 {
			v.Access.Cell = ir.CellU16
		}
	}},
	{"a NaN that equals itself", ir.OpFNe, func(v *ir.Value) {
		if v.Args[0] == v.Args[1] {
			v.Op = ir.OpFLt
		}
	}},
	{"two items of one thread that trade results", ir.OpStoreVec, func(v *ir.Value) {
		v.Args[1], v.Args[2] = v.Args[2], v.Args[1]
	}},
}

// observedEmu is an emu whose kernels the auditor sees. Device n+1 of its back end has miscompile n.
const observedEmu = "audit:0"

// An auditor checks the kernels themselves: that they could find a fault in the compiler.
type auditor struct {
	mu      sync.Mutex
	reached [ir.NumOps][]string // the names of the functions that have each op
}

func (a *auditor) note(f *ir.Func, v *ir.Value) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.Contains(a.reached[v.Op], f.Name) {
		a.reached[v.Op] = append(a.reached[v.Op], f.Name)
	}
}

func newAuditor() *auditor {
	a := &auditor{}
	devices := []plugin.Device{alteredEmu("an observer", a.note)}
	for _, m := range miscompiles {
		devices = append(devices, alteredEmu(m.name, func(_ *ir.Func, v *ir.Value) {
			if v.Op == m.op {
				m.apply(v)
			}
		}))
	}
	plugin.Backends = append(plugin.Backends,
		plugin.Backend{Name: "audit", Open: func() ([]plugin.Device, error) { return devices, nil }})
	return a
}

func alteredEmu(name string, visit func(*ir.Func, *ir.Value)) plugin.Device {
	device, altered := emu.New(), *emu.Target
	altered.Name += " with " + name
	altered.Generate = func(kernel *ir.Func, _ *pipeline.Trace) ([]byte, error) {
		for v := range kernel.Values {
			visit(kernel, v)
		}
		return emu.Target.Emit(kernel)
	}
	device.Info().Target = &altered
	return device
}

// notePortable marks the ops of a function and of those that it calls, as the front end made them.
func (a *auditor) notePortable(id uint64, seen map[uint64]bool) {
	if seen[id] {
		return
	}
	seen[id] = true
	f, err := abi.Embedded().Func(id)
	if err != nil || f == nil {
		log.Fatalf("function %#x has no device code: %v", id, err)
	}
	for v := range f.Values {
		if !v.Op.Lowered() {
			a.note(f, v)
		}
		if v.Op == ir.OpCall {
			a.notePortable(uint64(v.Imm), seen)
		}
	}
}

// report follows a run of the kernels on observedEmu.
func (a *auditor) report(kernels []Kernel) (ok bool) {
	ok = true
	seen := map[uint64]bool{}
	for _, k := range kernels {
		id, _ := abi.FuncID(k.bind(newEnv(&k, k.plans(0)[0])).code)
		a.notePortable(id, seen)
	}
	// No block of a function that can run holds these, and only the linker heeds the last three.
	exempt := []ir.Op{ir.OpInvalid, ir.OpConst, ir.OpParam, ir.OpCopy, ir.OpRefuse, ir.OpBox, ir.OpUnbox, ir.OpCallee}
	scheduled := areScheduled(kernels)
	for op := range ir.NumOps {
		// Scheduled kernels answer for the ops that only schedules and package half make, and the others for the rest.
		isTheirs := op.Optional() == scheduled
		isLinkers := op.In(ir.Linking) && !op.In(ir.Portable) // it comes and goes between the stages that are seen
		if isTheirs && !isLinkers && len(a.reached[op]) == 0 && !slices.Contains(exempt, op) {
			fmt.Printf("AUDIT no kernel reaches %v\n", op)
			ok = false
		}
	}
	if scheduled {
		return ok
	}

	host := open("host")
	defer host.Close()
	for n, m := range miscompiles {
		q := open(fmt.Sprint("audit:", n+1))
		affected := strings.Join(a.reached[m.op], " ")
		catches := func(k Kernel) bool {
			return strings.Contains(affected, "."+k.Name+".") && k.checkSafely(q, host).err != nil
		}
		if i := slices.IndexFunc(kernels, catches); i >= 0 {
			fmt.Printf("%s caught %s\n", kernels[i].Name, m.name)
		} else {
			fmt.Printf("AUDIT no kernel caught %s\n", m.name)
			ok = false
		}
		q.Close()
	}
	return ok
}
