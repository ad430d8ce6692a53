package link

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// A launch waits if its source writes ordinary memory, even where folding has removed the store:
//
//	check bool(0) [text "integer divide by zero"]
//	store out[i] x                                  <- unreachable
//
// So each store that disappears leaves a note of the pointer that it was to go through.
// Notes follow inlining into the kernel, where those that name nothing which is written anyway set [Kernel.LostStores].

// deadStores is the notes of one function.
type deadStores struct {
	pointers map[chain]bool
	unknown  bool // one was to go where no chain leads
}

// chain is a pointer that is reached from root by some loads. The first offset is that of the last load.
type chain struct {
	root    *ir.Value
	loads   int
	offsets [4]int64
}

// cell is a place in a variable.
type cell struct {
	variable *ir.Value
	offset   int64
}

// tracer rewrites notes in terms of parameters, package variables and the results of calls.
type tracer struct {
	*deadStores
	stored map[cell][]*ir.Value // the pointers that the function stores in its variables
	seen   map[chain]bool
}

func mayWriteNumbers(v *ir.Value) bool {
	return v.Op.Stores() && v.Access.Role == ir.RolePlain || isCall(v)
}

// watchStores runs something that may remove code from f, and notes each store and call of which no copy is left.
func (l *Linker) watchStores(f *function, run func(*ir.Func)) {
	t := tracer{&f.dead, map[cell][]*ir.Value{}, map[chain]bool{}}
	var before []ir.Value
	for v := range f.Values {
		if mayWriteNumbers(v) {
			before = append(before, ir.Value{Op: v.Op, Imm: v.Imm, Pos: v.Pos, Args: []*ir.Value{v.Args[0]}})
		} else if v.Op == ir.OpStore && v.Args[1].Type == ir.Ptr {
			variable, offset := analysis.ConstantAddress(v.Args[0])
			t.stored[cell{variable, offset}] = append(t.stored[cell{variable, offset}], v.Args[1])
		}
	}
	run(f.Func)
	left := map[*ir.Pos]bool{}
	for v := range f.Values {
		if mayWriteNumbers(v) {
			left[v.Pos] = true
		}
	}
	old := t.pointers
	t.pointers = map[chain]bool{}
	for c := range old {
		t.trace(c)
	}
	for _, v := range before {
		switch {
		case left[v.Pos] || t.unknown:
		case v.Op == ir.OpCall:
			t.unknown = l.mayStore(uint64(v.Imm), map[uint64]bool{})
		case v.Op == ir.OpCallDynamic:
			t.unknown = !v.Args[0].Resolved().Is(0)
		default:
			t.trace(chain{root: v.Args[0]})
		}
	}
}

func (t tracer) trace(c chain) {
	v := c.root.Resolved()
	if c.root = v; t.seen[c] || v.IsConst() {
		return
	}
	t.seen[c] = true
	next := v.Options()
	switch op := v.Op; {
	case op == ir.OpParam, op == ir.OpGlobal, op == ir.OpResult:
		t.pointers[c] = true
	case v.IsChoice(), c.loads == 0 && (isAllocation(v) || op == ir.OpLocal || op == ir.OpData || op == ir.OpPanicState):
	case op == ir.OpAlloca:
		c.loads--
		next, c.offsets[c.loads] = t.stored[cell{v, c.offsets[c.loads]}], 0
		t.unknown = t.unknown || next == nil
	case op == ir.OpOffset && c.loads > 0:
		c.offsets[c.loads-1] += v.Imm
		next = v.Args
	case op == ir.OpLoad && c.loads < len(c.offsets):
		c.loads++
		next = v.Args
	case op == ir.OpOffset, op == ir.OpIndex && c.loads == 0, op == ir.OpBox, op == ir.OpUnbox, op == ir.OpCallee,
		op == ir.OpCast:
		next = v.Args[:1]
	default:
		t.unknown = true
	}
	for _, c.root = range next {
		t.trace(c)
	}
}

// mayStore reports whether a function that was never inlined could write to anything but its own variables.
func (l *Linker) mayStore(id uint64, seen map[uint64]bool) bool {
	if seen[id] {
		return false
	}
	seen[id] = true
	f, _ := l.Program.Func(id) // one that cannot be read has no stores
	return f != nil && analysis.Any(f.Blocks, func(v *ir.Value) bool {
		if isCall(v) {
			return isDynamicCall(v) || l.mayStore(uint64(v.Imm), seen)
		}
		return mayWriteNumbers(v) && !isAllocation(analysis.Base(v.Args[0]))
	})
}

// inherit takes over the notes of a callee that is inlined with these arguments.
func (d *deadStores) inherit(callee *deadStores, args []*ir.Value) {
	d.unknown = d.unknown || callee.unknown
	for c := range callee.pointers {
		switch c.root.Op {
		case ir.OpParam:
			c.root = args[c.root.Imm]
		case ir.OpResult:
			d.unknown = true
			continue
		}
		d.pointers[c] = true
	}
}

// findLostStores must come before pruning, which forgets the paths of parameters.
func (k *linking) findLostStores() {
	k.LostStores = k.own.dead.unknown
	for c := range k.own.dead.pointers {
		isWritten := func(o footprint.Object) bool {
			return o.Write && o.Param != nil && k.leadsTo(c, k.placeOf(o.Param).path)
		}
		k.LostStores = k.LostStores || !slices.ContainsFunc(k.Objects, isWritten)
	}
}

// leadsTo reports whether a chain and a path point into the same variable or slice.
func (k *linking) leadsTo(c chain, path *Path) bool {
	path = path.whole()
	for _, offset := range c.offsets[:c.loads] {
		if path.kind != stepLoad || path.imm != offset {
			return false
		}
		path = path.args[0]
	}
	if c.root.Op == ir.OpParam {
		return path == k.placeOf(c.root).path
	}
	return c.root.Op == ir.OpGlobal && path.kind == stepGlobal && path.name == c.root.Text
}
