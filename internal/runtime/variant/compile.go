package variant

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"github.com/sickle/sickle/internal/compile"
	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

// compile makes a family's next variant, or takes it from the disk.
func (form *form) compile(f *family, p *Prepared, proved bounds.Set, name string) (*variant, error) {
	spec := form.generalSpec(f.key)
	v := &variant{way: form.way, maxGroups: spec.Target.MaxGroups, countsGroups: form.code.Launch == ir.ForGroups}
	v.needs = *form.tailor(spec, f, p, proved)
	var err error
	if dump := newDump(form.code); dump != nil {
		err = form.compileDumping(v, spec, p, name, dump)
	} else {
		err = form.compileKeeping(v, spec, p.schedule)
	}
	if err == nil && v.refusal == nil {
		v.Code = form.existing(v.Code)
	}
	return v, err
}

// compileKeeping leaves the target's work for the first call of Module.
func (form *form) compileKeeping(v *variant, spec *launch.Spec, schedule pass.Schedule) error {
	shelf := form.shelfOf(spec, schedule)
	if r, module := findOn(shelf, spec); r != nil {
		v.adopt(r, form.code, func() ([]byte, error) { return module, nil })
		return nil
	}
	r, code, err := form.lower(spec, compile.Options{Schedule: schedule})
	if err != nil {
		return err
	}
	keep, t := r.keeper(shelf), spec.Target
	if r.refusal != nil {
		keep(nil)
	}
	v.adopt(r, form.code, sync.OnceValues(func() ([]byte, error) {
		module, err := generate(t, code, nil)
		if err == nil {
			keep(module)
		}
		return module, err
	}))
	return nil
}

// compileDumping has no use for the disk, which keeps no stages.
func (form *form) compileDumping(v *variant, spec *launch.Spec, p *Prepared, name string, dump *dump) error {
	trace := &pipeline.Trace{Dump: dump.stage}
	if p.refusal.Why != "" {
		trace.Remark(p.refusal.Pos, pipeline.NotTiled, "%s", p.refusal.Why)
	}
	r, code, err := form.lower(spec, compile.Options{Trace: trace, Schedule: p.schedule})
	if err != nil {
		return err
	}
	var module []byte
	v.adopt(r, form.code, func() ([]byte, error) { return module, nil })
	if r.refusal != nil {
		return nil
	}
	v.Func = code
	v.dump, v.explanation = dump, form.explain(v, spec, p, name, dump.number)
	v.Func = nil
	dump.write(".lowered.ir", func() []byte { return []byte(code.String()) })
	module, err = generate(spec.Target, code, trace)
	v.explanation.addRemarks(trace.Remarks)
	dump.explain(v.explanation)
	if err != nil {
		return err
	}
	dump.write(spec.Target.Ext, func() []byte { return module })
	return dump.finish()
}

func (form *form) lower(spec *launch.Spec, options compile.Options) (*result, *ir.Func, error) {
	lowered, err := compile.Lower(form.code, spec, options)
	if refusal, ok := errors.AsType[*pass.Refusal](err); ok {
		return &result{refusal: refusal}, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	code := lowered.Func
	r := &result{lowered: *lowered, digest: sha256.Sum256(code.Encode())}
	r.lowered.Func, r.signature = nil, plugin.Signature{Name: target.Entry(code), GroupSize: code.Kernel.GroupSize}
	r.signature.Brief = spec.Shape.Occupancy < launch.Oversubscribed
	if code.Launch != ir.ForGroups && !lowered.Cooperates && !spec.Target.Lanes {
		r.slackDims = code.Launch.Dims() // see schedule.IdleBeyondRange
	}
	for _, p := range code.Params {
		r.signature.Params = append(r.signature.Params, p.Type)
	}
	return r, code, nil
}

func generate(t *target.Target, code *ir.Func, trace *pipeline.Trace) (module []byte, err error) {
	defer ir.CatchBug(&err)
	if module, err = t.Generate(code, trace); err != nil {
		return nil, fmt.Errorf("%s: %w", code.Name, err)
	}
	return module, nil
}

func (v *variant) adopt(r *result, linked *ir.Func, module func() ([]byte, error)) {
	v.Lowered, v.refusal = &r.lowered, r.refusal
	if r.refusal != nil {
		return
	}
	v.slackDims = r.slackDims
	v.Code = &Code{
		Name: linked.Name, Pos: linked.Pos, Module: module, Signature: r.signature, digest: r.digest,
		Constants: r.lowered.Constants, MayPanic: r.lowered.MayPanic, Prints: r.lowered.Prints,
		FrameBytes: r.lowered.GlobalFrameBytes, HeapFrameBytes: r.lowered.HeapFrameBytes,
	}
	for _, site := range v.Sites {
		v.formats = v.formats || site.Msg.Has(ir.ArgInterface)
	}
}

// existing returns an earlier variant with the same code as v, or else v.
// Different assumptions often lead to one, which the device need not build again.
func (form *form) existing(v *Code) *Code {
	for _, f := range form.families {
		for _, old := range f.variants {
			if old.refusal == nil && old.digest == v.digest && bytes.Equal(old.Code.Constants, v.Constants) {
				return old.Code
			}
		}
	}
	return v
}
