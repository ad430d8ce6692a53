package variant

import (
	"crypto/sha256"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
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

// shelf is the entries on disk of the variants that were compiled from one Spec. They differ
// in what they chose to assume. The zero shelf holds nothing, and keeps nothing.
type shelf struct {
	cache diskcache.Cache
	key   diskcache.Key
	free  int // the slot for a new entry
}

const shelfSlots = 4

// shelfOf keys on all that a compilation is given, other than what its Assumptions speak for.
func (form *form) shelfOf(spec *launch.Spec, schedule pass.Schedule) *shelf {
	cache := diskcache.Default()
	if cache.Dir == "" || diskcache.CodeID() == nil {
		return new(shelf)
	}
	if form.digest == nil {
		form.digest = new(diskcache.KeyOf(diskcache.CodeID(), form.code.Encode()))
	}
	given := struct {
		launch.Spec
		schedule           pass.Schedule
		off                []string
		hasBits, verifying bool
	}{*spec, schedule, pipeline.Disabled(), spec.Bits != nil, pipeline.Verifying}
	given.Prover, given.Bits, given.Typical = nil, nil, form.outline(spec.Typical)
	return &shelf{cache: cache, key: diskcache.KeyOf(form.digest[:], diskcache.Encode(&given))}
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

func (s *shelf) slot(i int) diskcache.Key { return diskcache.KeyOf(s.key[:], []byte{byte(i)}) }

// find returns what compiling would give, or nil.
func (s *shelf) find(spec *launch.Spec) (_ *result, module []byte) {
	for i := range shelfSlots {
		s.free = i
		data, _ := s.cache.Get(s.slot(i))
		r := new(result)
		module, ok := diskcache.Decode(data, r)
		if !ok {
			break
		}
		if r.suits(spec) {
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
func (s *shelf) keeper(r *result) func(module []byte) {
	if s.cache.Dir == "" {
		return func([]byte) {}
	}
	head := diskcache.Encode(r) // now, since launches go on to run its proofs
	return func(module []byte) { s.cache.Put(s.slot(s.free), slices.Concat(head, module)) }
}
