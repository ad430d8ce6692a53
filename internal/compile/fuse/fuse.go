package fuse

import (
	"strings"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Name turns fusion off, as that of an optional pass does.
const Name = "fuse"

// Plan says how parts are joined.
type Plan struct {
	Kind  ir.LaunchKind
	Parts []*Part
	// Params gives, for each parameter of each part in turn, that of the fused kernel. Inputs are left
	// out, and stay as they are. The others are numbered in the order of their first appearance.
	Params []int
	// Shared lists the pairs of objects that may be the same memory. Objects are numbered through all parts.
	Shared [][2]int
	// Strides, if a part is a For1 and Kind is not, make its index of the fused kernel's. Each is a
	// parameter, which may be a new one, or 0 for a stride of 1.
	Strides []int
}

// fuser is the state of one Fuse.
type fuser struct {
	*Plan
	*link.Kernel
	b       *ir.Builder
	classes map[class]uint16
	same    map[class]class // a forest of the classes that are merged
}

// class is an alias class of a part.
type class struct {
	part   int
	number uint16
}

// Fuse returns the kernel. No launch makes any two of its classes overlap.
//
//	store a[i] (fmul x y)    +    store c[j] (fadd (load b[j]) z)      where b is a, and j is i
//	=>
//	store a[i] (fmul x y); store c[i] (fadd (load a[i]) z)
func Fuse(plan *Plan) (_ *link.Kernel, err error) {
	defer ir.CatchBug(&err)
	var names []string
	for _, p := range plan.Parts {
		names = append(names, p.Func.Name)
	}
	f := ir.NewFunc(strings.Join(names, " + "))
	f.Pos, f.Stage, f.Launch = plan.Parts[0].Func.Pos, ir.Linked, plan.Kind
	m := &fuser{Plan: plan, b: &ir.Builder{Block: f.Entry()}, classes: map[class]uint16{}, same: map[class]class{}}
	m.Kernel = &link.Kernel{Func: f, Slices: map[int]launch.Slice{}}
	m.mergeClasses()
	args := m.declareParams()
	for i := range plan.Parts {
		m.appendPart(i, args[i])
	}
	m.b.Block.Return()
	opt.Simplify(f)
	return m.Kernel, f.Verify()
}

func (m *fuser) mergeClasses() {
	var ofObject []class
	for i, p := range m.Parts {
		for _, o := range p.Objects {
			ofObject = append(ofObject, class{i, o.Class})
		}
	}
	for _, pair := range m.Shared {
		if a, b := m.root(ofObject[pair[0]]), m.root(ofObject[pair[1]]); a != b {
			m.same[b] = a
		}
	}
}

func (m *fuser) root(c class) class {
	if parent, ok := m.same[c]; ok {
		return m.root(parent)
	}
	return c
}

func (m *fuser) classOf(c class) uint16 {
	if c = m.root(c); m.classes[c] == 0 {
		m.classes[c] = uint16(len(m.classes) + 1)
	}
	return m.classes[c]
}

// declareParams returns each part's arguments.
func (m *fuser) declareParams() (args [][]*ir.Value) {
	f, numbers := m.Func, m.Plan.Params
	param := func(number int, like *ir.Value) *ir.Value {
		if number == len(f.Params) {
			f.NewParam(like.Type, like.Text).Access = like.Access
		}
		return f.Params[number]
	}
	for _, p := range m.Parts {
		var own []*ir.Value
		for number, like := range p.Func.Params {
			if number >= launch.NumInputs {
				number, numbers = numbers[0], numbers[1:]
			}
			own = append(own, param(number, like))
		}
		args = append(args, own)
	}
	for _, number := range m.Strides {
		param(number, &ir.Value{Type: ir.I64, Text: "stride"})
	}
	return args
}

func (m *fuser) appendPart(i int, args []*ir.Value) {
	p := m.Parts[i]
	for data, s := range p.Slices {
		m.Slices[int(args[data].Imm)] = launch.Slice{ElementBytes: s.ElementBytes, Length: int(args[s.Length].Imm)}
	}
	for _, o := range p.Objects {
		o.Param, o.Class = args[o.Param.Imm], m.classOf(class{i, o.Class})
		m.Objects = append(m.Objects, o)
	}
	var index *ir.Value
	if p.Func.Launch != m.Kind {
		index = m.flatIndex()
	}
	first := m.Func.NumValues()
	edit.Inline(m.b, p.Func, args)
	for v := range m.Func.Values {
		switch {
		case int(v.ID) < first:
		case v.Op.IsMemory():
			v.Access.Class = m.classOf(class{i, v.Access.Class})
		case v.Op == ir.OpGlobalID && index != nil:
			v.ReplaceWith(index)
		}
	}
	m.Func.Sweep()
}

func (m *fuser) flatIndex() *ir.Value {
	index := m.b.Const(ir.I64, 0)
	for d, stride := range m.Strides {
		term := edit.ID(m.b, ir.OpGlobalID, ir.I64, d)
		if stride != 0 {
			term = m.b.Op(ir.OpMul, term, m.Func.Params[stride])
		}
		index = m.b.Op(ir.OpAdd, index, term)
	}
	return index
}
