package jit

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sickle/sickle/internal/bounds"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/link"
	"github.com/sickle/sickle/internal/opt"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

// Variant is a compiled form of a kernel.
type Variant struct {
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
	// maxFixedBound is the largest value of a loop's bound that becomes a constant.
	maxFixedBound = 32
)

// kernel is a linked kernel and its variants.
type kernel struct {
	*link.Kernel
	pinned   map[string]bool
	seen     link.Seen
	written  map[*link.Object][]Field // from the start of its region
	pointers []int                    // parameters

	mu       sync.Mutex
	prover   *bounds.Program // made with the first variant
	fixable  []int           // parameters that are worth making constant
	families []*family
	recent   recent
}

// variantKey is what launches must have in common to share a variant.
type variantKey struct {
	shape    opt.Shape
	offset   bool
	fastMath bool
}

// family is the variants with one key, and what was true of all the launches that made them.
type family struct {
	variantKey
	variants []*variant
	proved   bounds.Set
	crowded  uint64
	bits     []int64 // each parameter's, ORed
}

type variant struct {
	*Variant
	*opt.Lowered
	maxGroups [3]int
	needs
	formats bool // it may format one of the launch's interfaces
}

// needs is what a variant assumes, and what it would have liked to.
type needs struct {
	proved  bounds.Set
	crowded uint64
	fixed   []paramTest
	missed  []paramTest
	proofs  []proof
	loose   []int // loop bounds that it left variable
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

func newKernel(linked *link.Kernel, pinned map[string]bool) *kernel {
	k := &kernel{Kernel: linked, pinned: pinned, written: map[*link.Object][]Field{}}
	for i := range k.Objects {
		o := &k.Objects[i]
		for _, f := range o.Written {
			if f.Bytes < o.Size-o.Start {
				k.written[o] = append(k.written[o], Field{Offset: f.Offset - o.Start, Bytes: f.Bytes})
			}
		}
	}
	for i, p := range k.Func.Params {
		if p.Type == ir.Ptr && i >= opt.NumInputs {
			k.pointers = append(k.pointers, i)
		}
	}
	return k
}

// Specialise picks the variant for a call whose regions have their addresses.
// The same variant is always the same pointer.
func (c *Cache) Specialise(call *Call) (_ *Variant, err error) {
	k := call.kernel
	call.placeParams()
	k.mu.Lock()
	defer k.mu.Unlock()
	if call.variant = k.recent.find(call); call.variant != nil {
		return call.variant.Variant, nil
	}
	key := variantKey{offset: call.Offset != [3]int{}, fastMath: call.FastMath}
	if call.Dims == 0 {
		key.shape = opt.ShapeOf(call.Count, call.Group, c.target)
	} else {
		key.shape = opt.ShapeOf(call.Count, [3]int{}, c.target)
	}
	defer catch(&err)
	family, proved := k.familyOf(key), k.analysed().Run(call.params)
	if call.variant = family.pick(call, proved); call.variant == nil {
		if call.variant, err = k.compile(c.target, family, call, proved); err != nil {
			return nil, err
		}
		family.variants = append(family.variants, call.variant)
	}
	k.recent.add(call)
	return call.variant.Variant, nil
}

func (k *kernel) analysed() *bounds.Program {
	if k.prover == nil {
		k.prover, k.fixable = bounds.Analyse(k.Func, bounds.Options{Count: opt.CountOf}), opt.LoopBounds(k.Func)
	}
	return k.prover
}

func (k *kernel) familyOf(key variantKey) *family {
	for _, f := range k.families {
		if f.variantKey == key {
			return f
		}
	}
	k.families = append(k.families, &family{variantKey: key})
	return k.families[len(k.families)-1]
}

// pick returns nil if the call should have a new variant.
func (f *family) pick(call *Call, proved bounds.Set) *variant {
	var usable *variant
	for _, v := range f.variants {
		if !v.met(call, proved) {
			continue
		} else if v.best(call, proved) {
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

func (n *needs) met(call *Call, proved bounds.Set) bool {
	if !n.proved.Within(proved) || call.crowded&^n.crowded != 0 {
		return false
	}
	for _, t := range n.fixed {
		if !t.passes(call.params) {
			return false
		}
	}
	for _, p := range n.proofs {
		if !p.proved.Within(p.program.Run(call.params)) {
			return false
		}
	}
	return true
}

// best reports whether a variant made for the call would know no more.
func (n *needs) best(call *Call, proved bounds.Set) bool {
	return proved.Within(n.proved) && n.crowded == call.crowded &&
		!slices.ContainsFunc(n.missed, func(t paramTest) bool { return t.passes(call.params) }) &&
		!slices.ContainsFunc(n.loose, func(param int) bool { return isSmallBound(call.params[param]) })
}

func isSmallBound(x int64) bool { return -maxFixedBound <= x && x <= maxFixedBound }

// generalSpec assumes only what the key says.
func (k *kernel) generalSpec(t *target.Target, key variantKey) *opt.Spec {
	spec := &opt.Spec{
		Target: t, Dims: k.Dims, FastMath: key.fastMath, Shape: key.shape, Slices: k.Slices,
		Claims: slices.Clip(k.analysed().Always), Fixed: map[int]int64{},
		Alone:    func(class uint16) bool { return int(class) > k.SharedClasses },
		Multiple: func(int, int64) bool { return false },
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
func (k *kernel) tailor(spec *opt.Spec, f *family, call *Call, proved bounds.Set) *needs {
	if f.variants == nil {
		f.proved, f.bits = slices.Clone(proved), make([]int64, len(call.params))
	}
	f.proved.Keep(proved)
	f.crowded |= call.crowded
	for i, x := range call.params {
		f.bits[i] |= x
	}
	n, bits := &needs{proved: slices.Clone(proved), crowded: call.crowded}, call.params
	switch count := len(f.variants); {
	case count >= maxVariants-1:
		return &needs{proved: make(bounds.Set, len(proved)), crowded: ^uint64(0)}
	case count >= maxTailored:
		n, bits = &needs{proved: slices.Clone(f.proved), crowded: f.crowded}, f.bits
	default:
		k.fixParams(spec, n, call.params)
		spec.Prove = func(p *bounds.Program) []bounds.Claim {
			proved := slices.Clone(p.Run(call.params))
			n.proofs = append(n.proofs, proof{p, proved})
			return p.ClaimsIn(proved)
		}
	}
	spec.Claims = k.prover.ClaimsIn(n.proved)
	spec.Alone = func(class uint16) bool { return int(class) > k.SharedClasses || class < 64 && n.crowded>>class&1 == 0 }
	spec.Multiple = func(param int, of int64) bool {
		t, tests := paramTest{param, of - 1, 0}, &n.missed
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
func (k *kernel) fixParams(spec *opt.Spec, n *needs, params []int64) {
	fix := k.LocalParams()
	for _, param := range k.fixable {
		if isSmallBound(params[param]) {
			fix = append(fix, param)
		} else {
			n.loose = append(n.loose, param)
		}
	}
	for _, param := range fix {
		spec.Fixed[param], n.fixed = params[param], append(n.fixed, paramTest{param, -1, params[param]})
	}
}

func (k *kernel) compile(t *target.Target, f *family, call *Call, proved bounds.Set) (*variant, error) {
	spec, dump := k.generalSpec(t, f.variantKey), newDump(k.Func)
	assumed := k.tailor(spec, f, call, proved)
	if dump != nil {
		spec.Dump = dump.stage
	}
	lowered, err := opt.Lower(k.Func, spec)
	if err != nil {
		return nil, err
	}
	code := lowered.Func
	v := &variant{Lowered: lowered, maxGroups: t.MaxGroups, needs: *assumed, Variant: &Variant{
		Name: code.Name, Pos: code.Pos, Constants: lowered.Constants, MayPanic: lowered.MayPanic, Prints: lowered.Prints,
		Signature: plugin.Signature{Name: target.Entry(code), GroupSize: code.Kernel.GroupSize},
	}}
	for _, p := range code.Params {
		v.Signature.Params = append(v.Signature.Params, p.Type)
	}
	for _, site := range lowered.Sites {
		v.formats = v.formats || slices.ContainsFunc(site.Msg, func(p ir.Part) bool { return slices.Contains(p.Args, ir.ArgInterface) })
	}
	if dump != nil {
		v.dump, v.explanation = dump, k.explain(v, spec, call, dump.number)
		dump.explain(v.explanation)
	}
	dump.write(".lowered.ir", func() []byte { return []byte(code.String()) })
	if v.Module, err = t.Emit(code); err != nil {
		return nil, fmt.Errorf("%s: %w", code.Name, err)
	}
	lowered.Func = nil
	dump.write(t.Ext, func() []byte { return v.Module })
	v.Variant = k.existing(v.Variant)
	return v, dump.finish()
}

// existing returns an earlier variant with the same code as v, or else v.
// Different assumptions often lead to one, which the device need not build again.
func (k *kernel) existing(v *Variant) *Variant {
	for _, f := range k.families {
		for _, old := range f.variants {
			if bytes.Equal(old.Module, v.Module) && bytes.Equal(old.Variant.Constants, v.Constants) && old.Signature.GroupSize == v.Signature.GroupSize {
				return old.Variant
			}
		}
	}
	return v
}
