package variant

import (
	"sync"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// kernel is a linked kernel and its variants.
type kernel struct {
	*link.Kernel
	pinned   map[string]bool
	seen     link.Seen
	written  map[*link.Object][]Field // from the start of its region
	pointers []int                    // parameters

	mu       sync.Mutex
	reshaper *opt.Reshaper // made with the first variant
	forms    []*form
}

// form is a kernel over the range that it was launched with, or over a better one.
type form struct {
	kernel   *kernel
	way      opt.Reshaping
	code     *ir.Func
	dims     int
	prover   *bounds.Program
	loops    []opt.LoopBound
	families []*family
	recent   recent
}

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
	call.summarise()
	k.mu.Lock()
	defer k.mu.Unlock()
	defer catch(&err)
	form := k.formOf(call, c.target)
	if call.variant = form.recent.find(call); call.variant != nil {
		return call.variant.Variant, nil
	}
	key := variantKey{offset: call.Offset != [3]int{}, fastMath: call.FastMath, stoppable: call.Stoppable}
	if call.Dims == 0 {
		key.shape = opt.ShapeOf(call.count, call.Group, c.target)
	} else {
		key.shape = opt.ShapeOf(call.count, [3]int{}, c.target)
	}
	family, proved := form.familyOf(key), form.prover.Run(call.params)
	if call.variant = family.pick(call, proved); call.variant == nil {
		if call.variant, err = form.compile(c.target, family, call, proved); err != nil {
			return nil, err
		}
		family.variants = append(family.variants, call.variant)
	}
	form.recent.add(call)
	return call.variant.Variant, nil
}

// formOf also gives the call the form's range.
func (k *kernel) formOf(call *Call, t *target.Target) *form {
	if k.reshaper == nil {
		k.reshaper = opt.NewReshaper(k.Func, k.Dims, t)
	}
	var way opt.Reshaping
	way, call.count = k.reshaper.Choose(call.Count, call.params)
	for d, n := range call.count {
		call.params[opt.InputCount+d] = int64(n)
	}
	for _, f := range k.forms {
		if f.way == way {
			return f
		}
	}
	code, dims := k.reshaper.Apply(way)
	k.forms = append(k.forms, k.newForm(way, code, dims))
	return k.forms[len(k.forms)-1]
}

func (k *kernel) newForm(way opt.Reshaping, code *ir.Func, dims int) *form {
	return &form{kernel: k, way: way, code: code, dims: dims,
		prover: bounds.Analyse(code, bounds.Options{Count: opt.CountOf}), loops: opt.LoopBounds(code)}
}
