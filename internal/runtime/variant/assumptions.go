package variant

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/opt"
)

// needs is what a variant assumes, and what it would have liked to.
type needs struct {
	proved   bounds.Set
	mayAlias uint64
	fixed    []paramTest
	missed   []paramTest
	proofs   []proof
	loose    []opt.LoopBound // those that it left variable
}

type paramTest struct {
	param      int
	mask, bits int64
}

type proof struct {
	program *bounds.Program
	proved  bounds.Set
}

func (t paramTest) passes(params []int64) bool { return params[t.param]&t.mask == t.bits }

func (n *needs) met(p *Prepared, proved bounds.Set) bool {
	if !n.proved.Within(proved) || p.mayAlias&^n.mayAlias != 0 {
		return false
	}
	for _, t := range n.fixed {
		if !t.passes(p.params) {
			return false
		}
	}
	for _, proof := range n.proofs {
		if !proof.proved.Within(proof.program.Run(p.params)) {
			return false
		}
	}
	return true
}

// best reports whether a variant made for the call would know no more.
func (n *needs) best(p *Prepared, proved bounds.Set) bool {
	return proved.Within(n.proved) && n.mayAlias == p.mayAlias &&
		!slices.ContainsFunc(n.missed, func(t paramTest) bool { return t.passes(p.params) }) &&
		!slices.ContainsFunc(n.loose, func(b opt.LoopBound) bool { return b.IsSmall(p.params) })
}

// generalSpec assumes only what the key says.
func (form *form) generalSpec(key key) *opt.Spec {
	spec := &opt.Spec{
		Target: form.kernel.target, Dims: dimsOf(form.code), FastMath: key.fastMath, Stoppable: key.stoppable, Shape: key.shape, Slices: form.kernel.Slices,
		Claims: slices.Clip(form.prover.Always), Fixed: map[int]int64{}, Extents: map[int]int64{},
		Alone: func(class uint16) bool { return int(class) > form.kernel.SharedClasses },
		Lacks: func(int, int64) bool { return false },
	}
	for _, o := range form.kernel.Objects {
		if o.Param != nil && !o.Elements {
			spec.Extents[int(o.Param.Imm)] = o.Size
		}
	}
	for d, size := range key.shape.Group {
		spec.Fixed[opt.InputGroupSize+d] = int64(size)
		if !key.offset {
			spec.Fixed[opt.InputOffset+d] = 0
		}
	}
	return spec
}

// tailor adds to spec what the variant may assume, and returns that as tests.
// The optimiser adds more of them as it asks.
func (form *form) tailor(spec *opt.Spec, f *family, p *Prepared, proved bounds.Set) *needs {
	if f.variants == nil {
		f.proved, f.bits = slices.Clone(proved), make([]int64, len(p.params))
	}
	f.proved.Keep(proved)
	f.mayAlias |= p.mayAlias
	for i, x := range p.params {
		f.bits[i] |= x
	}
	spec.Typical = p.params
	n, bits := &needs{proved: slices.Clone(proved), mayAlias: p.mayAlias}, p.params
	switch count := len(f.variants); {
	case count >= maxVariants-1:
		return &needs{proved: make(bounds.Set, len(proved)), mayAlias: ^uint64(0)}
	case count >= maxTailored:
		n, bits = &needs{proved: slices.Clone(f.proved), mayAlias: f.mayAlias}, f.bits
	default:
		form.fixParams(spec, n, p.params)
		spec.Prove = func(program *bounds.Program) []bounds.Claim {
			proved := slices.Clone(program.Run(p.params))
			n.proofs = append(n.proofs, proof{program, proved})
			return program.ClaimsIn(proved)
		}
	}
	spec.Claims = form.prover.ClaimsIn(n.proved)
	spec.Alone = func(class uint16) bool {
		return int(class) > form.kernel.SharedClasses || class < 64 && n.mayAlias>>class&1 == 0
	}
	spec.Lacks = func(param int, mask int64) bool {
		t, tests := paramTest{param, mask, 0}, &n.missed
		if t.passes(bits) {
			tests = &n.fixed
		}
		if !slices.Contains(*tests, t) {
			*tests = append(*tests, t)
		}
		return t.passes(bits)
	}
	return n
}

// fixParams makes constants of small loop bounds, and of the places of local arrays.
func (form *form) fixParams(spec *opt.Spec, n *needs, params []int64) {
	fix := form.kernel.LocalParams()
	for _, bound := range form.loops {
		if bound.IsSmall(params) {
			fix = append(fix, bound.Param)
		} else {
			n.loose = append(n.loose, bound)
		}
	}
	for _, param := range fix {
		spec.Fixed[param], n.fixed = params[param], append(n.fixed, paramTest{param, -1, params[param]})
	}
}
