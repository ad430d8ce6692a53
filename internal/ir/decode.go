package ir

import (
	"encoding/binary"
	"fmt"
)

// Decode reads and verifies a function in the form of [Func.Encode].
func Decode(data []byte) (*Func, error) {
	d := &decoder{data: data, f: &Func{}, chains: []*Pos{nil}}
	if version := d.int64(); d.err == nil && version != Version {
		return nil, fmt.Errorf("IR has version %d, and this library reads version %d", version, Version)
	}
	d.header()
	d.body()
	if d.at < len(data) {
		d.fail("data after the end")
	}
	if d.err != nil {
		return nil, d.err
	}
	if err := d.f.Verify(); err != nil {
		return nil, fmt.Errorf("corrupt IR: %w", err)
	}
	return d.f, nil
}

type decoder struct {
	data    []byte
	at      int
	err     error
	f       *Func
	values  []*Value
	strings []string
	chains  []*Pos
}

func (d *decoder) fail(problem string) {
	if d.err == nil {
		d.err = fmt.Errorf("corrupt IR at offset %d: %s", d.at, problem)
	}
	d.at = len(d.data)
}

func (d *decoder) int64() int64 {
	x, n := binary.Varint(d.data[d.at:])
	if n <= 0 {
		d.fail("truncated")
		return 0
	}
	d.at += n
	return x
}

func (d *decoder) int() int { return int(d.int64()) }

// within reads a number from lo up to, but not including, hi.
func (d *decoder) within(lo, hi int) int {
	x := d.int64()
	if x < int64(lo) || x >= int64(hi) {
		d.fail("a number is out of range")
		return lo
	}
	return int(x)
}

func (d *decoder) below(n int) int { return d.within(0, n) }

// count reads the length of a list. Every element takes a byte at least.
func (d *decoder) count() int { return d.below(len(d.data) - d.at) }

func (d *decoder) string() string {
	i := d.below(len(d.strings) + 1)
	if i == len(d.strings) {
		n := min(d.count(), len(d.data)-d.at)
		d.strings = append(d.strings, string(d.data[d.at:d.at+n]))
		d.at += n
	}
	return d.strings[i]
}

func (d *decoder) pos() *Pos {
	for {
		if i := d.within(newFrame, len(d.chains)); i != newFrame {
			return d.chains[i]
		} else if d.err != nil {
			return nil
		}
		d.chains = append(d.chains, &Pos{Caller: d.chains[d.below(len(d.chains))], Line: d.int(), Col: d.int(),
			File: d.string(), Func: d.string(), Pkg: d.string()})
	}
}

func (d *decoder) access() Access {
	return Access{Cell(d.below(len(cellNames))), Space(d.below(len(spaceNames))),
		Role(d.below(len(roleNames))), Flags(d.below(1 << len(flagNames))), uint16(d.below(1 << 16))}
}

func (d *decoder) header() {
	f := d.f
	f.Name, f.ID, f.Pos = d.string(), uint64(d.int64()), d.pos()
	f.Stage, f.Launch = Stage(d.below(len(stageNames))), LaunchKind(d.below(len(launchNames)))
	if f.Stage >= Specialised {
		f.Kernel = &Kernel{GroupSize: [3]int{d.int(), d.int(), d.int()}, FrameBytes: d.int64(),
			FastMath: d.below(2) == 1, MinGroups: d.int(), Lockstep: d.below(2) == 1}
	}
	for n := d.count(); n > 0 && d.err == nil; n-- {
		p := f.NewParam(Type(d.within(1, len(typeNames))), d.string())
		p.Access = d.access()
		d.values = append(d.values, p)
	}
	for n := d.count(); n > 0 && d.err == nil; n-- {
		f.Results = append(f.Results, Type(d.within(1, len(typeNames))))
	}
}

func (d *decoder) body() {
	f := d.f
	for n := d.count(); n > 0 && d.err == nil; n-- {
		b := f.NewBlock()
		for range d.below((len(d.data)-len(d.values)*minValueBytes)/minValueBytes + 1) {
			d.values = append(d.values, b.Append(f.NewValue(OpInvalid, Void)))
		}
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			d.value(v)
		}
		b.Exit, b.Args, b.Succs, b.Preds = Exit(d.below(len(exitNames))), d.operands(), d.blockList(), d.blockList()
	}
}

// minValueBytes bounds how many values an input can claim to hold.
const minValueBytes = 2

func (d *decoder) blockList() (blocks []*Block) {
	for n := d.count(); n > 0 && d.err == nil; n-- {
		blocks = append(blocks, d.f.Blocks[d.below(len(d.f.Blocks))])
	}
	return blocks
}

func (d *decoder) operands() (args []*Value) {
	for n := d.count(); n > 0 && d.err == nil; n-- {
		if i := d.within(-int(Ptr), len(d.values)); i < 0 {
			args = append(args, d.f.Const(Type(-i), d.int64()))
		} else {
			args = append(args, d.values[i])
		}
	}
	return args
}

func (d *decoder) value(v *Value) {
	v.Op, v.Type = Op(d.within(int(OpPhi), int(NumOps))), Type(d.below(len(typeNames)))
	v.Args, v.Imm, v.Size, v.Text, v.Pos = d.operands(), d.int64(), d.int64(), d.string(), d.pos()
	if ops[v.Op].uses&hasAccess != 0 {
		v.Access = d.access()
	}
	if ops[v.Op].uses&hasSite != 0 {
		v.Site = int32(d.int64())
	}
	for n := d.count(); n > 0 && d.err == nil; n-- {
		part := Part{Style: Style(d.below(len(styleNames))), Format: d.string()}
		for n := d.count(); n > 0 && d.err == nil; n-- {
			part.Args = append(part.Args, ArgKind(d.below(len(argNames))))
		}
		v.Msg = append(v.Msg, part)
	}
}
