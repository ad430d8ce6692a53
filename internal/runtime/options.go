package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

// Range is an extent as the user gave it.
type Range struct {
	n   [3]int
	err error
}

// RangeOf returns a range whose missing dimensions are the same number.
func RangeOf(x int, yz []int, missing int) Range {
	r := Range{n: [3]int{x, missing, missing}}
	if copy(r.n[1:], yz) < len(yz) {
		r.err = errors.New("sickle: Size and Offset take at most 3 dimensions")
	}
	return r
}

// Groups returns a launch of groups, with no body yet.
func Groups(count, size Range) Launch {
	return Launch{Request: plugin.Request{Kind: ir.ForGroups, Count: count.n, Group: size.n},
		Err: cmp.Or(count.err, size.err)}
}

// Option changes one setting of a launch. The zero Option changes none.
type Option struct {
	setting setting
	offset  Range
	name    string
	bytes   int
	ctx     context.Context
}

type setting uint8

const (
	setOffset setting = iota + 1
	setName
	setContext
	setFastMath
	setStrictMath
	setReassociate
	setAwaited
	setHeapBytes
)

// These options set the fields of a [Launch] that they are named after.

func Offset(x int, yz ...int) Option   { return Option{setting: setOffset, offset: RangeOf(x, yz, 0)} }
func Name(name string) Option          { return Option{setting: setName, name: name} }
func Context(c context.Context) Option { return Option{setting: setContext, ctx: c} }
func FastMath() Option                 { return Option{setting: setFastMath} }
func StrictMath() Option               { return Option{setting: setStrictMath} }
func Reassociate() Option              { return Option{setting: setReassociate} }
func HeapBytes(n int) Option           { return Option{setting: setHeapBytes, bytes: n} }
func Awaited() Option                  { return Option{setting: setAwaited} }

// Apply applies an option. Of two for one setting, the later wins.
func (l *Launch) Apply(opt Option) {
	switch opt.setting {
	case setOffset:
		l.Offset, l.Err = opt.offset.n, cmp.Or(l.Err, opt.offset.err)
	case setName:
		l.Name = opt.name
	case setContext:
		l.Context = opt.ctx
		if opt.ctx == nil {
			l.Err = cmp.Or(l.Err, errors.New("sickle: nil Context"))
		}
	case setFastMath:
		l.FastMath = true
	case setStrictMath:
		l.StrictMath = true
	case setReassociate:
		l.Reassociate = true
	case setHeapBytes:
		l.HeapBytes = target.HeapOf(opt.bytes)
		if opt.bytes < 0 {
			l.Err = cmp.Or(l.Err, fmt.Errorf("sickle: HeapBytes(%d) is negative", opt.bytes))
		}
	case setAwaited:
		l.Awaited = true
	}
	if l.StrictMath && (l.FastMath || l.Reassociate) {
		l.Err = cmp.Or(l.Err, errors.New("sickle: StrictMath cannot be combined with FastMath or Reassociate"))
	}
}
