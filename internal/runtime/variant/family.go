package variant

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/sickle/sickle/internal/compile"
	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

// Code is a compiled variant, as a device needs it.
type Code struct {
	Name      string // the Go function's
	Pos       *ir.Pos
	Module    []byte // the target's code
	Signature plugin.Signature
	Constants []byte // tables and strings, to be copied to the device once
	MayPanic  bool   // it needs Claim, Ticket and Record
	Prints    bool   // it needs Output
	// Handle is for the runtime to keep the device's kernel in.
	Handle atomic.Value

	dump        *dump
	explanation *Explanation // if it is dumped
}

// The first variants of a kernel and shape fit their launch exactly. Later ones
// assume only what every launch has allowed, and the last assumes nothing.
const (
	maxTailored = 3
	maxVariants = 6
)

// key is what launches must have in common to share a variant.
type key struct {
	options
	shape launch.Shape
}

// family is the variants with one key, and what was true of all the launches that made them.
type family struct {
	key
	variants []*variant
	proved   bounds.Set
	mayAlias uint64
	bits     []int64 // each parameter's, ORed
}

type variant struct {
	*Code
	*launch.Lowered
	way          arrangement
	refusal      *pass.Refusal // in place of the code
	maxGroups    [3]int
	countsGroups bool // its range does
	needs
	formats bool // it may format one of the launch's interfaces
}

func (form *form) familyOf(key key) *family {
	for _, f := range form.families {
		if f.key == key {
			return f
		}
	}
	form.families = append(form.families, &family{key: key})
	return form.families[len(form.families)-1]
}

// pick returns nil if the call should have a new variant.
func (f *family) pick(p *Prepared, proved bounds.Set) *variant {
	var usable *variant
	for _, v := range f.variants {
		if !v.met(p, proved) || !v.Hold(p.params) {
			continue
		} else if v.best(p, proved) && !v.Improvable(p.params) {
			return v
		} else if usable == nil || v.proved.Len() > usable.proved.Len() {
			usable = v
		}
	}
	if len(f.variants) < maxTailored {
		return nil
	}
	return usable
}

func (form *form) compile(f *family, p *Prepared, proved bounds.Set, name string) (*variant, error) {
	t := form.kernel.target
	spec, dump := form.generalSpec(f.key), newDump(form.code)
	assumed := form.tailor(spec, f, p, proved)
	var trace *pipeline.Trace
	if dump != nil {
		trace = &pipeline.Trace{Dump: dump.stage}
		if p.refusal.Why != "" {
			trace.Remark(p.refusal.Pos, pipeline.NotTiled, "%s", p.refusal.Why)
		}
	}
	lowered, err := compile.Lower(form.code, spec, compile.Options{Trace: trace, Schedule: f.schedule})
	if refusal, ok := errors.AsType[*pass.Refusal](err); ok {
		return &variant{Lowered: new(launch.Lowered), refusal: refusal, needs: *assumed}, nil
	} else if err != nil {
		return nil, err
	}
	code := lowered.Func
	v := &variant{Lowered: lowered, way: form.way, maxGroups: t.MaxGroups, countsGroups: form.code.Launch == ir.ForGroups, needs: *assumed, Code: &Code{
		Name: code.Name, Pos: code.Pos, Constants: lowered.Constants, MayPanic: lowered.MayPanic, Prints: lowered.Prints,
		Signature: plugin.Signature{Name: target.Entry(code), GroupSize: code.Kernel.GroupSize},
	}}
	for _, p := range code.Params {
		v.Signature.Params = append(v.Signature.Params, p.Type)
	}
	for _, site := range lowered.Sites {
		v.formats = v.formats || site.Msg.Has(ir.ArgInterface)
	}
	if dump != nil {
		v.dump, v.explanation = dump, form.explain(v, spec, p, name, dump.number)
	}
	dump.write(".lowered.ir", func() []byte { return []byte(code.String()) })
	v.Module, err = t.Generate(code, trace)
	if dump != nil {
		v.explanation.addRemarks(trace.Remarks)
		dump.explain(v.explanation)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", code.Name, err)
	}
	lowered.Func = nil
	dump.write(t.Ext, func() []byte { return v.Module })
	v.Code = form.existing(v.Code)
	return v, dump.finish()
}

// existing returns an earlier variant with the same code as v, or else v.
// Different assumptions often lead to one, which the device need not build again.
func (form *form) existing(v *Code) *Code {
	for _, f := range form.families {
		for _, old := range f.variants {
			if old.refusal == nil && bytes.Equal(old.Module, v.Module) && bytes.Equal(old.Code.Constants, v.Constants) && old.Signature.GroupSize == v.Signature.GroupSize {
				return old.Code
			}
		}
	}
	return v
}
