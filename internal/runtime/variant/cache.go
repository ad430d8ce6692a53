// Package variant picks, or compiles, the variant of a linked kernel that a
// launch's values allow, and reads what the kernel then reports.
//
// A kernel's variants form a tree. A form is the kernel over one arrangement of
// its range. A family is the variants of a form that have one key, which every
// launch of them must match. Within a family, each variant has assumptions that
// a launch may or may not meet.
package variant

import (
	"math"
	"math/bits"
	"sync"

	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/compile/schedule"
	"github.com/sickle/sickle/internal/compile/schedule/plan"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/diskcache"
	"github.com/sickle/sickle/internal/target"
)

// Cache holds the variants compiled for one device. It is safe for concurrent use.
type Cache struct {
	// Estimates asks for [Prepared.Instructions]. It is set before the first use.
	Estimates bool

	target  *target.Target
	kernels sync.Map // by *link.Kernel, a *kernel
}

// NewCache returns an empty cache.
func NewCache(t *target.Target) *Cache { return &Cache{target: t} }

// kernel is a linked kernel and its variants.
type kernel struct {
	*link.Kernel
	target *target.Target

	mu       sync.Mutex
	reshaper *schedule.Reshaper // made with the first variant
	planner  *plan.Planner      // likewise, if a launch could have a plan
	work     *analysis.Work     // likewise, if the cache estimates
	plans    plan.Recent
	forms    []*form
}

// form is a kernel over the range that it was launched with, or over a better one.
type form struct {
	kernel *kernel
	way    arrangement
	code   *ir.Func
	survey
	families []*family
	recent   recent
	disk     diskcache.Cache
	digest   diskcache.Key // of its code, if there is a disk
}

// Prepare fills p with the launch of a call whose regions have their addresses.
func (c *Cache) Prepare(p *Prepared, call *capture.Call) error {
	p.start(&call.Request, call.InPlace)
	p.params, p.mayAlias, p.localBytes = call.Params(p.params[:0]), call.MayAlias, call.LocalBytes
	if err := c.choose(p, call.Kernel, func() string { return call.Request.Name }); err != nil {
		return err
	}
	p.finish(call)
	return nil
}

// PrepareFused is Prepare for a kernel from package fuse. name is called only for a dump.
func (c *Cache) PrepareFused(p *Prepared, k *link.Kernel, r *plugin.Request, params []int64, name func() string) error {
	p.start(r, false)
	p.params, p.mayAlias = append(p.params[:0], params...), 0
	p.setCount(r.Count)
	return c.choose(p, k, name)
}

func (c *Cache) choose(p *Prepared, linked *link.Kernel, name func() string) (err error) {
	found, ok := c.kernels.Load(linked)
	if !ok {
		found, _ = c.kernels.LoadOrStore(linked, &kernel{Kernel: linked, target: c.target})
	}
	k := found.(*kernel)
	k.mu.Lock()
	defer k.mu.Unlock()
	defer ir.CatchBug(&err)
	if k.reshaper == nil {
		k.reshaper, k.planner = schedule.NewReshaper(k.Func, k.target), plan.New(k.Func, k.target, p.params)
		k.plans.ComparesPointers = k.ComparesPointers
	}
	if c.Estimates {
		p.instructions = k.instructions(p)
	}
	v, err := k.planned(p, name)
	if v == nil && err == nil {
		var way arrangement
		if k.reshaper.HasChoice() {
			var count [3]int
			way.Reshaping, count = k.reshaper.Choose(p.report.count, p.params)
			p.setCount(count)
		}
		v, err = k.formOf(way).variantOf(p, name)
	}
	if err == nil {
		p.use(v)
	}
	return err
}

// instructions is for a launch whose range is still as it was given.
func (k *kernel) instructions(p *Prepared) float64 {
	const guessedTurns = 1024
	if k.work == nil {
		f := k.Func.Clone()
		k.work = analysis.WorkOf(f, edit.Loops(f))
	}
	total := k.work.Instructions(p.params, guessedTurns)
	for d, n := range p.report.count {
		total *= float64(n) * float64(max(1, p.group[d]))
	}
	return min(total, math.MaxFloat32)
}

// LimitGroups makes a kernel's later variants keep to groups of that many items, as far
// as they have the choice. It drops the earlier ones, unless they had that limit already.
func (c *Cache) LimitGroups(linked *link.Kernel, items int) {
	c.restrict(linked, func(t *target.Target) bool {
		before := t.MaxGroupSize
		t.MaxGroupSize = 1 << (bits.Len(uint(items)) - 1)
		return t.MaxGroupSize < before
	})
}

// MoveHeapsToGlobal likewise makes them have their frames in global memory.
func (c *Cache) MoveHeapsToGlobal(linked *link.Kernel) {
	c.restrict(linked, func(t *target.Target) bool {
		before := t.MaxHeapFrameBytes
		t.MaxHeapFrameBytes = 1
		return before != 1
	})
}

// restrict starts a kernel afresh on a lesser target, if lessen reports that it has made one.
func (c *Cache) restrict(linked *link.Kernel, lessen func(*target.Target) bool) {
	k, _ := c.kernels.Load(linked)
	if lesser := *k.(*kernel).target; lessen(&lesser) {
		c.kernels.CompareAndSwap(linked, k, &kernel{Kernel: linked, target: &lesser})
	}
}

// arrangement is one of the two ways to give a launch a better range.
type arrangement struct {
	schedule.Reshaping
	plan.Regrouping
}

func (form *form) variantOf(p *Prepared, name func() string) (v *variant, err error) {
	if v = form.recent.find(p); v == nil {
		if v, err = form.variantFor(p, name); err == nil {
			form.recent.add(p, v)
		}
	}
	return v, err
}

func (k *kernel) formOf(way arrangement) *form {
	for _, f := range k.forms {
		if f.way == way {
			return f
		}
	}
	code := k.reshaper.Apply(way.Reshaping)
	if way.Regrouping != (plan.Regrouping{}) {
		code = k.planner.Apply(way.Regrouping)
	}
	k.forms = append(k.forms, k.newForm(way, code))
	return k.forms[len(k.forms)-1]
}

func (k *kernel) newForm(way arrangement, code *ir.Func) *form {
	f := &form{kernel: k, way: way, code: code}
	f.study()
	return f
}

func (form *form) variantFor(p *Prepared, name func() string) (*variant, error) {
	family := form.familyOf(key{options: p.options, shape: schedule.ShapeOf(p.report.count, p.group, form.kernel.target)})
	proved := form.prover.Run(p.params)
	if v := family.pick(p, proved); v != nil {
		return v, nil
	}
	start := clock.Now()
	v, err := form.compile(family, p, proved, name())
	p.Compiling += clock.Since(start)
	if err != nil {
		return nil, err
	}
	family.variants = append(family.variants, v)
	return v, nil
}
