package variant

import (
	"crypto/sha256"
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime/diskcache"
)

// result is what a compilation gives, but for the target's code. An entry on disk holds it, and then that.
type result struct {
	lowered   launch.Lowered // without its Func
	refusal   *pass.Refusal  // in place of the rest
	signature plugin.Signature
	slackDims int
	digest    [sha256.Size]byte // of the lowered kernel
}

// survey is what is worked out once for a form.
type survey struct {
	prover *bounds.Program
	loops  []opt.LoopBound
}

// study gives a form its survey, from the disk if it can.
func (form *form) study() {
	if diskcache.CodeID() != nil {
		form.disk = diskcache.Default()
	}
	if form.disk.Dir != "" {
		form.digest = diskcache.KeyOf(diskcache.CodeID(), form.kernel.DigestOf(form.code))
		data, _ := form.disk.Get(form.digest)
		if _, ok := diskcache.Decode(data, &form.survey); ok {
			return
		}
	}
	form.survey = survey{bounds.Analyse(form.code, bounds.Options{Count: launch.CountOf}), opt.LoopBounds(form.code)}
	if form.disk.Dir != "" {
		form.disk.Put(form.digest, diskcache.EncodeWhole(&form.survey))
	}
}

// shelfOf has the variants that were compiled from one Spec, and that differ in what they chose to assume.
// It keys on all that a compilation is given, other than what its Assumptions speak for. It may be nil.
func (form *form) shelfOf(spec *launch.Spec, schedule pass.Schedule) *diskcache.Shelf {
	const slots = 4
	if form.disk.Dir == "" {
		return nil
	}
	given := struct {
		launch.Spec
		schedule           pass.Schedule
		off                []string
		hasBits, verifying bool
	}{*spec, schedule, pipeline.Disabled(), spec.Bits != nil, pipeline.Verifying}
	given.Prover, given.Bits, given.Typical = nil, nil, form.outline(spec.Typical)
	return form.disk.Shelf(diskcache.KeyOf(form.digest[:], diskcache.Encode(&given)), slots)
}

// outline keeps of a launch's values what a schedule's guesses mostly go by: which strides are 0 or 1.
func (form *form) outline(params []int64) []int64 {
	outline := make([]int64, len(params))
	for i, x := range params {
		if form.code.Params[i].Type == ir.I64 && i >= launch.NumInputs {
			outline[i] = min(max(x, -1), 2)
		}
	}
	return outline
}

// findOn returns what compiling would give, or nil.
func findOn(shelf *diskcache.Shelf, spec *launch.Spec) (_ *result, module []byte) {
	if shelf == nil {
		return nil, nil
	}
	for data := range shelf.Entries {
		r := new(result)
		if module, ok := diskcache.Decode(data, r); ok && r.suits(spec) {
			return r, module
		}
	}
	return nil, nil
}

// suits reports whether the facts allow what was assumed, and no more.
func (r *result) suits(spec *launch.Spec) bool {
	a := &r.lowered.Assumptions
	if spec.Bits != nil && (!a.Guards.Pass(spec.Bits) || a.Improvable(spec.Bits)) {
		return false
	}
	return !slices.ContainsFunc(a.Proofs, func(p launch.Proof) bool {
		return !slices.Equal(p.Proved, p.Program.Run(spec.Typical))
	})
}

// keeper returns the func that stores a result once it has its code. It needs no lock.
func (r *result) keeper(shelf *diskcache.Shelf) func(module []byte) {
	var head []byte
	if shelf != nil {
		head = diskcache.EncodeWhole(r) // now, since launches go on to run its proofs
	}
	return func(module []byte) {
		if head != nil {
			shelf.Add(slices.Concat(head, module))
		}
	}
}
