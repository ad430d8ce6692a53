package ir

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// String is the function's text form, which [Parse] reads. Values and blocks
// are numbered in order, so equal functions print alike.
//
//	func "main.scale" id=0x2a (v0:ptr "y", v1:f32 "a") () kernel 256 1 1 frame=0 {
//	b0:
//		v2:i32 = localid
//		v3:ptr = index v0 v2 imm=4
//		v4:f32 = load v3 cell=f32 space=global @ "main.go" 12 9 "main.scale"
//		v5:f32 = fma v4 v1 f32(0.5)
//		store v3 v5 cell=f32 space=global
//		return
//	}
//
// The stage and the kind of launch, as in "linked for2", come before the word kernel. Portable
// and lowered go without saying. A block with phis lists its predecessors, as in "b3: b1 b2".
func (f *Func) String() string {
	p := &printer{numbering: f.numbering()}
	p.printf("func %q id=%#x (", f.Name, f.ID)
	for i, v := range f.Params {
		p.printf("%sv%d:%s %q", separator(i), p.values[v.ID], v.Type, v.Text)
		p.access(v.Access)
	}
	p.printf(") (")
	for i, t := range f.Results {
		p.printf("%s%s", separator(i), t)
	}
	p.printf(")")
	if f.Stage != Portable && f.Stage != Lowered {
		p.printf(" %s", f.Stage)
	}
	attribute(p, "%s", f.Launch)
	if k := f.Kernel; k != nil {
		p.printf(" kernel %d %d %d frame=%d", k.GroupSize[0], k.GroupSize[1], k.GroupSize[2], k.FrameBytes)
		if k.FastMath {
			p.printf(" fastmath")
		}
		attribute(p, "mingroups=%d", k.MinGroups)
		if k.Lockstep {
			p.printf(" lockstep")
		}
	}
	p.pos(f.Pos)
	p.printf(" {\n")
	for _, b := range f.Blocks {
		p.block(b)
	}
	p.printf("}\n")
	return p.String()
}

// numbering gives, by ID, each value's and block's place in the function.
type numbering struct{ values, blocks []int }

func (f *Func) numbering() numbering {
	n := numbering{make([]int, f.numValues), make([]int, f.numBlocks)}
	for i, v := range f.Params {
		n.values[v.ID] = i
	}
	next := len(f.Params)
	for i, b := range f.Blocks {
		n.blocks[b.ID] = i
		for _, v := range b.Values {
			n.values[v.ID] = next
			next++
		}
	}
	return n
}

type printer struct {
	strings.Builder
	numbering
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

func separator(i int) string {
	if i == 0 {
		return ""
	}
	return ", "
}

func (p *printer) block(b *Block) {
	p.printf("b%d:", p.blocks[b.ID])
	if len(b.Phis()) > 0 {
		p.blockList(b.Preds)
	}
	p.printf("\n")
	for _, v := range b.Values {
		p.value(v)
	}
	p.printf("\t%s", exitNames[b.Exit])
	p.operands(b.Args)
	p.blockList(b.Succs)
	p.printf("\n")
}

func (p *printer) blockList(blocks []*Block) {
	for _, b := range blocks {
		p.printf(" b%d", p.blocks[b.ID])
	}
}

func (p *printer) value(v *Value) {
	p.printf("\t")
	if v.Type != Void || v.Op == OpCall || v.Op == OpCallDynamic || v.NumResults() > 0 {
		p.printf("v%d:%s = ", p.values[v.ID], v.Type)
	}
	p.printf("%s", v.Op)
	p.operands(v.Args)
	attribute(p, "imm=%d", v.Imm)
	attribute(p, "size=%d", v.Size)
	attribute(p, "text=%q", v.Text)
	attribute(p, "site=%d", v.Site)
	p.access(v.Access)
	for _, part := range v.Msg {
		p.printf(" [%s %q", styleNames[part.Style], part.Format)
		for _, kind := range part.Args {
			p.printf(" %s", argNames[kind])
		}
		p.printf("]")
	}
	p.pos(v.Pos)
	p.printf("\n")
}

func (p *printer) access(a Access) {
	attribute(p, "cell=%s", a.Cell)
	attribute(p, "space=%s", a.Space)
	attribute(p, "role=%s", a.Role)
	attribute(p, "class=%d", a.Class)
	for i, name := range flagNames {
		if a.Flags&(1<<i) != 0 {
			p.printf(" %s", name)
		}
	}
}

func attribute[T comparable](p *printer, format string, x T) {
	var zero T
	if x != zero {
		p.printf(" "+format, x)
	}
}

func (p *printer) operands(args []*Value) {
	for _, arg := range args {
		if arg.IsConst() {
			p.printf(" %s(%s)", arg.Type, constText(arg))
		} else {
			p.printf(" v%d", p.values[arg.ID])
		}
	}
}

func constText(v *Value) string {
	if !v.Type.IsFloat() {
		return strconv.FormatInt(v.Imm, 10)
	}
	if x := v.Float(); !math.IsNaN(x) {
		return strconv.FormatFloat(x, 'g', -1, int(v.Type.Bits()))
	}
	return fmt.Sprintf("#%x", uint64(v.Imm))
}

func (p *printer) pos(pos *Pos) {
	for ; pos != nil; pos = pos.Caller {
		p.printf(" @ %q %d %d %q", pos.File, pos.Line, pos.Col, pos.Func)
		attribute(p, "pkg=%q", pos.Pkg)
	}
}
