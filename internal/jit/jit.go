// Package jit forwards to packages capture and variant.
package jit

import (
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/variant"
	"github.com/sickle/sickle/internal/target"
)

type (
	Field    = capture.Field
	Holdings = capture.Holdings
	Patch    = capture.Patch
	Refusal  = link.Refusal
	Region   = capture.Region
	Span     = capture.Span
	Variant  = variant.Code
)

const (
	OutputBytes  = variant.OutputBytes
	OutputHeader = variant.OutputHeader
	RecordBytes  = variant.RecordBytes
)

func kindOf(dims int) ir.LaunchKind {
	if dims == 0 {
		return ir.ForGroups
	}
	return ir.For(dims)
}

func Check(program abi.Program, id uint64, dims int, t *target.Target) error {
	return link.Check(program, id, kindOf(dims), t)
}

type Launch struct {
	Body                             unsafe.Pointer
	Dims                             int
	Count, Group, Offset             [3]int
	FastMath, Reassociate, Stoppable bool
	Name                             string
}

type Call struct {
	Launch
	capture.Call
	variant.Buffers
	prepared variant.Prepared
}

func (c *Call) Release() {
	c.Body = nil
	c.Call.Release()
}

func (c *Call) Grid(i int) *plugin.Launch { return c.prepared.Grid(i, c.Buffers) }
func (c *Call) Reporter() Reporter        { return Reporter{c.prepared.Reporter()} }

type Cache struct {
	kernels  *capture.Cache
	variants *variant.Cache
}

func NewCache(program abi.Program, t *target.Target) *Cache {
	return &Cache{capture.NewCache(program, t), variant.NewCache(t)}
}

func (c *Cache) Capture(call *Call, held *Holdings) error {
	l := &call.Launch
	return c.kernels.Capture(&call.Call, &plugin.Request{Body: l.Body, Kind: kindOf(l.Dims), Count: l.Count, Group: l.Group, Offset: l.Offset,
		Name: l.Name, FastMath: l.FastMath, Reassociate: l.Reassociate, Stoppable: l.Stoppable}, held)
}

func (c *Cache) Specialise(call *Call) (*Variant, error) {
	err := c.variants.Prepare(&call.prepared, &call.Call)
	return call.prepared.Variant, err
}

type Reporter struct{ variant.Reporter }

type Panic struct {
	File string
	Line int
	Item [3]int
	Msg  string
}

func old(p plugin.Panic) Panic {
	if len(p.Stack) == 0 {
		return Panic{Item: p.Item, Msg: p.Msg}
	}
	return Panic{p.Stack[0].File, p.Stack[0].Line, p.Item, p.Msg}
}

func (r Reporter) Panic(record []byte) Panic   { return old(r.Decode(record)) }
func (r Reporter) Fault(f *plugin.Fault) Panic { return old(r.Place(f)) }
