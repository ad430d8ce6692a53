package ir

import "encoding/binary"

// Version numbers the binary form and the meaning of the ops. A program's
// images and its library must agree on it.
const Version = 3

// Encode returns the function's binary form: a stream of varints. A string or
// a position is written in full where it first occurs, and by number after that.
func (f *Func) Encode() []byte {
	e := &encoder{numbering: f.numbering(), strings: map[string]int{}, places: map[Pos]int{}}
	e.int(Version)
	e.string(f.Name)
	e.int64(int64(f.ID))
	e.pos(f.Pos)
	e.int(int(fromBool(f.Kernel != nil)))
	if k := f.Kernel; k != nil {
		e.int(k.GroupSize[0], k.GroupSize[1], k.GroupSize[2], int(k.FrameBytes), int(fromBool(k.FastMath)), int(fromBool(k.Roomy)))
	}
	e.int(len(f.Params))
	for _, v := range f.Params {
		e.int(int(v.Type))
		e.string(v.Text)
	}
	e.int(len(f.Results))
	for _, t := range f.Results {
		e.int(int(t))
	}
	e.int(len(f.Blocks))
	for _, b := range f.Blocks {
		e.int(len(b.Values))
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			e.value(v)
		}
		e.int(int(b.Exit))
		e.operands(b.Args)
		e.blockList(b.Succs)
		e.blockList(b.Preds)
	}
	return e.out
}

type encoder struct {
	numbering
	out     []byte
	strings map[string]int
	places  map[Pos]int
}

func (e *encoder) int64(x int64) { e.out = binary.AppendVarint(e.out, x) }

func (e *encoder) int(xs ...int) {
	for _, x := range xs {
		e.int64(int64(x))
	}
}

// isNew writes the number of key in table, and reports whether it had none before.
func isNew[K comparable](e *encoder, table map[K]int, key K) bool {
	n, known := table[key]
	if !known {
		n = len(table)
		table[key] = n
	}
	e.int(n)
	return !known
}

func (e *encoder) string(s string) {
	if isNew(e, e.strings, s) {
		e.int(len(s))
		e.out = append(e.out, s...)
	}
}

// pos writes the chain of callers frame by frame, so that equal chains encode alike.
func (e *encoder) pos(p *Pos) {
	for ; p != nil; p = p.Caller {
		if isNew(e, e.places, Pos{File: p.File, Line: p.Line, Col: p.Col, Func: p.Func}) {
			e.string(p.File)
			e.int(p.Line, p.Col)
			e.string(p.Func)
		}
	}
	e.int(-1)
}

func (e *encoder) blockList(blocks []*Block) {
	e.int(len(blocks))
	for _, b := range blocks {
		e.int(e.blocks[b.ID])
	}
}

func (e *encoder) operands(args []*Value) {
	e.int(len(args))
	for _, arg := range args {
		if arg.IsConst() {
			e.int(-int(arg.Type))
			e.int64(arg.Imm)
		} else {
			e.int(e.values[arg.ID])
		}
	}
}

func (e *encoder) value(v *Value) {
	e.int(int(v.Op), int(v.Type))
	e.operands(v.Args)
	e.int64(v.Imm)
	e.int64(v.Size)
	e.string(v.Text)
	e.pos(v.Pos)
	if v.Op.IsMemory() {
		e.int(int(v.Access.Cell), int(v.Access.Space), int(v.Access.Role), int(v.Access.Flags), int(v.Access.Class))
	}
	e.int(len(v.Msg))
	for _, part := range v.Msg {
		e.int(int(part.Style))
		e.string(part.Format)
		e.int(len(part.Args))
		for _, kind := range part.Args {
			e.int(int(kind))
		}
	}
}
