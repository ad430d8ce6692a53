package variant

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
)

// needs is what a variant was told to take for granted. What it chose to assume is in its launch.Assumptions.
type needs struct {
	proved   bounds.Set
	mayAlias uint64
	fixed    []fixedParam
	loose    []opt.LoopBound // those that it left variable
}

type fixedParam struct {
	param int
	value int64
}

func (n *needs) met(p *Prepared, proved bounds.Set) bool {
	return n.proved.Within(proved) && p.mayAlias&^n.mayAlias == 0 &&
		!slices.ContainsFunc(n.fixed, func(f fixedParam) bool { return p.params[f.param] != f.value })
}

// best reports whether a variant made for the call would be told no more.
func (n *needs) best(p *Prepared, proved bounds.Set) bool {
	return proved.Within(n.proved) && n.mayAlias == p.mayAlias &&
		!slices.ContainsFunc(n.loose, func(b opt.LoopBound) bool { return b.IsSmall(p.params) })
}

// generalSpec assumes only what the key says.
func (form *form) generalSpec(key key) *launch.Spec {
	spec := &launch.Spec{
		Target: form.kernel.target, Shape: key.shape,
		FastMath: key.fastMath, Reassociate: key.reassociate, Stoppable: key.stoppable,
	}
	spec.Facts = launch.Facts{
		Prover: form.prover, Slices: form.kernel.Slices, SharedClasses: form.kernel.SharedClasses,
		Fixed: map[int]int64{}, Extents: map[int]int64{},
	}
	for _, o := range form.kernel.Objects {
		if o.Param != nil && !o.Elements {
			spec.Extents[int(o.Param.Imm)] = o.Size
		}
	}
	for d, size := range key.shape.Group {
		spec.Fixed[launch.InputGroupSize+d] = int64(size)
		if !key.offset {
			spec.Fixed[launch.InputOffset+d] = 0
		}
	}
	return spec
}

// tailor adds to spec what the variant may assume, and returns that as tests.
func (form *form) tailor(spec *launch.Spec, f *family, p *Prepared, proved bounds.Set) *needs {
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
		spec.ProveMore = true
	}
	spec.Proved, spec.Disjoint, spec.Bits = n.proved, ^n.mayAlias, bits
	return n
}

// fixParams makes constants of small loop bounds, and of the places of local arrays.
func (form *form) fixParams(spec *launch.Spec, n *needs, params []int64) {
	fix := form.kernel.LocalParams()
	for _, bound := range form.loops {
		if bound.IsSmall(params) {
			fix = append(fix, bound.Param)
		} else {
			n.loose = append(n.loose, bound)
		}
	}
	for _, param := range fix {
		spec.Fixed[param], n.fixed = params[param], append(n.fixed, fixedParam{param, params[param]})
	}
}
