package ir

import "encoding/binary"

// Version numbers the binary form and the meaning of the ops. A program's
// images and its library must agree on it.
const Version = 9

// Encode returns the function's binary form: a stream of varints. A string or
// a position is written in full where it first occurs, and by number after that.
func (f *Func) Encode() []byte {
	e := &encoder{numbering: f.numbering(), strings: map[string]int{}, chains: map[*Pos]int{}, frames: map[frame]int{}}
	e.int(Version)
	e.string(f.Name)
	e.int64(int64(f.ID))
	e.pos(f.Pos)
	e.int(int(f.Stage), int(f.Launch))
	if k := f.Kernel; k != nil {
		e.int(k.GroupSize[0], k.GroupSize[1], k.GroupSize[2], int(k.FrameBytes), int(fromBool(k.FastMath)), k.MinGroups)
		e.int(int(fromBool(k.Lockstep)))
	}
	e.int(len(f.Params))
	for _, v := range f.Params {
		e.int(int(v.Type))
		e.string(v.Text)
		e.access(v.Access)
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
	chains  map[*Pos]int
	frames  map[frame]int
}

// frame is a position with the number of its caller, so that equal chains encode alike.
type frame struct {
	Pos
	caller int
}

func (e *encoder) int64(x int64) { e.out = binary.AppendVarint(e.out, x) }

func (e *encoder) int(xs ...int) {
	for _, x := range xs {
		e.int64(int64(x))
	}
}

func (e *encoder) string(s string) {
	if n, known := e.strings[s]; known {
		e.int(n)
		return
	}
	e.int(len(e.strings), len(s))
	e.strings[s] = len(e.strings)
	e.out = append(e.out, s...)
}

// pos writes the frames of p that are new, each after newFrame, and then p's number. That of nil is 0.
func (e *encoder) pos(p *Pos) { e.int(e.chain(p)) }

const newFrame = -1

func (e *encoder) chain(p *Pos) int {
	if p == nil || e.chains[p] != 0 {
		return e.chains[p]
	}
	key := frame{*p, e.chain(p.Caller)}
	key.Caller = nil
	if e.frames[key] == 0 {
		e.frames[key] = len(e.frames) + 1
		e.int(newFrame, key.caller, p.Line, p.Col)
		e.string(p.File)
		e.string(p.Func)
		e.string(p.Pkg)
	}
	e.chains[p] = e.frames[key]
	return e.chains[p]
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

func (e *encoder) access(a Access) {
	e.int(int(a.Cell), int(a.Space), int(a.Role), int(a.Flags), int(a.Class))
}

func (e *encoder) value(v *Value) {
	e.int(int(v.Op), int(v.Type))
	e.operands(v.Args)
	e.int64(v.Imm)
	e.int64(v.Size)
	e.string(v.Text)
	e.pos(v.Pos)
	if ops[v.Op].uses&hasAccess != 0 {
		e.access(v.Access)
	}
	if ops[v.Op].uses&hasSite != 0 {
		e.int(int(v.Site))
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
