package batch

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/runtime/opaque"
	"github.com/sickle/sickle/internal/test/conformance"
)

// Kernel is a generated kernel. One of its funcs is set, which makes data and returns the body.
type Kernel struct {
	Name     string
	Seed     uint64
	Dims     int
	Risky    bool // launches that panic are compared too, and not dropped
	Rebased  bool // it subtracts the offset, which may therefore be anything
	Stream   bool // it is cheap enough for a very large range
	FastMath bool
	Loops    Loops

	For       func(*Env) func(x int)
	For2      func(*Env) func(x, y int)
	For3      func(*Env) func(x, y, z int)
	ForGroups func(*Env) func(sickle.Item)
}

// plans returns launches that differ in what the compiler specialises on.
func (k *Kernel) plans(resident int) []plan {
	if k.Loops != Unscheduled {
		return k.scheduledPlans()
	}
	r := rand.New(rand.NewPCG(k.Seed, 1))
	oneOf := func(choices ...int) int { return choices[r.IntN(len(choices))] }
	dim := func(x, y, z, missing int) sickle.Dim {
		return sickle.Dim{X: x, Y: If(k.Dims > 1, y, missing), Z: If(k.Dims > 2, z, missing)}
	}
	var plans []plan
	add := func(adjust func(*plan)) {
		p := plan{Number: len(plans), Trips: oneOf(0, 1, 2, 3, 4, 5, 9), Modulus: oneOf(1, 2, 3, 7, 8, 12, 17, 35)}
		p.Count = dim(If(k.Dims == 1, oneOf(1, 19, 64, 100, 131), oneOf(1, 5, 16, 35)), oneOf(1, 3, 4), oneOf(1, 2), 1)
		if k.ForGroups != nil {
			p.Group = dim(If(k.Dims == 1, oneOf(1, 7, 32, 40, 96), oneOf(3, 8, 20)), oneOf(1, 2, 4), oneOf(1, 2), 1)
			p.Count = dim(p.Group.X*oneOf(1, 2, 3), p.Group.Y*oneOf(1, 2), p.Group.Z, 1)
		}
		if r.IntN(3) == 0 {
			p.Offset = dim(oneOf(1, 2, 16), oneOf(0, 1), oneOf(0, 2), 0)
		}
		if k.Rebased {
			p.Offset = dim(oneOf(0, -9, 1<<31-10, 1<<32-3, -1<<31-1, 1<<62), oneOf(0, -1, 1<<31-1), oneOf(0, 1<<40), 0)
		}
		adjust(&p)
		plans = append(plans, p)
	}
	add(func(*plan) {})
	add(func(p *plan) { p.Misaligned = true })
	add(func(p *plan) { p.Overlapping = true })
	add(func(p *plan) { p.Alone, p.Count, p.Group = true, dim(1, 1, 1, 1), dim(1, 1, 1, 1) })
	// These are likely to meet a variant that was compiled for other values.
	first := plans[0]
	add(func(p *plan) { p.Count, p.Group, p.Offset, p.Buffered = first.Count, first.Group, first.Offset, true })
	add(func(p *plan) { first.Number, first.Trips = p.Number, p.Trips; *p = first })

	// A thread gets more items, the more times the range would fill the device.
	enlarge := func(p *plan) {
		if k.ForGroups != nil {
			return
		}
		items := max(resident, 2048) * If(k.Stream, oneOf(1, 8, 64), oneOf(1, 1, 1, 8)) / 8
		long := If(k.Dims == 1, 0, oneOf(0, 1, k.Dims-1))
		p.Count = dim(0, If(long == 1, oneOf(64, 67), p.Count.Y), If(long == 2, oneOf(64, 67), 1), 1)
		p.Count.X = (items/(p.Count.Y*p.Count.Z)+64)&^63 + If(p.Misaligned, oneOf(0, 1, 15), oneOf(0, 0, 0, 4, 1))
		p.Trips, p.Modulus = min(p.Trips, 3), min(p.Modulus, 12)
		if r.IntN(4) > 0 {
			p.Offset = sickle.Dim{}
		}
	}
	add(enlarge)
	if k.Stream {
		add(func(p *plan) { p.Misaligned = true; enlarge(p) })
		add(func(p *plan) { p.Overlapping = true; enlarge(p) })
	}

	probe := newEnv(k, plans[0])
	k.bind(probe)
	for n, limit := range r.Perm(probe.limits)[:min(probe.limits, If(k.Risky, 6, 1))] {
		add(func(p *plan) {
			if p.Cut = limit + 1; n == 1 {
				enlarge(p)
			}
		})
	}
	return plans
}

// A body is a kernel with its data.
type body struct {
	launch func(*sickle.Queue, ...sickle.LaunchOption) error
	item   func(x, y, z int) // nil for ForGroups
	code   unsafe.Pointer    // the closure
}

func (k *Kernel) bind(e *Env) body {
	n := e.Count
	switch {
	case k.For != nil:
		f := k.For(e)
		return body{
			func(q *sickle.Queue, opts ...sickle.LaunchOption) error { return q.For(n.X, f, opts...) },
			func(x, _, _ int) { f(x) }, closure(f)}
	case k.For2 != nil:
		f := k.For2(e)
		return body{
			func(q *sickle.Queue, opts ...sickle.LaunchOption) error { return q.For2(n.X, n.Y, f, opts...) },
			func(x, y, _ int) { f(x, y) }, closure(f)}
	case k.For3 != nil:
		f := k.For3(e)
		return body{
			func(q *sickle.Queue, opts ...sickle.LaunchOption) error { return q.For3(n.X, n.Y, n.Z, f, opts...) },
			f, closure(f)}
	}
	f, size := k.ForGroups(e), e.Group
	return body{func(q *sickle.Queue, opts ...sickle.LaunchOption) error {
		return q.ForGroups(sickle.Size(n.X/size.X, n.Y/size.Y, n.Z/size.Z), sickle.Size(size.X, size.Y, size.Z), f, opts...)
	}, nil, closure(f)}
}

// run launches a plan, and returns its data and its panic.
func (k *Kernel) run(q *sickle.Queue, p plan) (*Env, *sickle.KernelError, error) {
	e, opts := newEnv(k, p), []sickle.LaunchOption{sickle.Offset(p.Offset.X, p.Offset.Y, p.Offset.Z)}
	if k.FastMath {
		opts = append(opts, sickle.FastMath())
	}
	if k.Loops.regroups() {
		opts = append(opts, sickle.Reassociate())
	}
	launch, roots := k.bind(e).launch, []any{}
	if p.Buffered {
		for _, array := range e.arrays {
			roots = append(roots, array.Interface())
		}
	}
	buffer, err := sickle.NewBuffer(roots...)
	if err != nil {
		return nil, nil, err
	}
	err = errors.Join(launch(q, opts...), q.Wait(), buffer.Close())
	e.finish()
	if failure, ok := errors.AsType[*sickle.KernelError](err); ok {
		return e, failure, nil
	}
	return e, nil, err
}

// expect returns what the Go compiler's code does: its data, and the panic of each item that has one.
// Barriers need the host device, which reports one panic only; the result is then not complete.
func (k *Kernel) expect(host *sickle.Queue, p plan) (e *Env, panics map[sickle.Dim]sickle.KernelError, err error) {
	panics = map[sickle.Dim]sickle.KernelError{}
	if k.ForGroups != nil {
		e, failure, err := k.run(host, p)
		if failure != nil {
			panics[failure.Item] = *failure
		}
		return e, panics, err
	}
	e = newEnv(k, p)
	item := k.bind(e).item
	for i := range p.Count.X * p.Count.Y * p.Count.Z {
		row := i / p.Count.X
		at := sickle.Dim{X: p.Offset.X + i%p.Count.X, Y: p.Offset.Y + row%p.Count.Y, Z: p.Offset.Z + row/p.Count.Y}
		if failure := conformance.GoPanic(func() { item(at.X, at.Y, at.Z) }); failure != nil {
			failure.Item = at
			panics[at] = *failure
		}
	}
	e.finish()
	return e, panics, nil
}

// An outcome is what checking one kernel found.
type outcome struct {
	launches  int
	scheduled int // of those, how many ran under the schedule that they forced
	panicked  bool
	err       error
}

// check compares every launch of the kernel on q with Go.
func (k *Kernel) check(q, host *sickle.Queue) (o outcome) {
	plans := k.plans(opaque.Queue(q).Device().Info().Target.ResidentItems)
	if *maxLaunches > 0 {
		rand.New(rand.NewPCG(k.Seed, 2)).Shuffle(len(plans), func(i, j int) { plans[i], plans[j] = plans[j], plans[i] })
	}
	for _, p := range plans {
		if *maxLaunches > 0 && o.launches == *maxLaunches {
			break
		}
		want, panics, err := k.expect(host, p)
		switch {
		case err != nil:
		case len(panics) > 0 && !k.Risky && p.Cut == 0:
			err = fmt.Errorf("the generator is wrong: Go panics with %v", anyPanic(panics))
		case len(panics) > 0 && !k.Risky:
			continue
		default:
			o.launches++
			o.panicked = o.panicked || len(panics) > 0
			if underSchedule(p, func() { err = k.checkLaunch(q, p, want, panics) }) {
				o.scheduled++
			}
		}
		if err != nil {
			o.err = fmt.Errorf("%w\n\tin launch %+v", err, p)
			break
		}
	}
	return o
}

func (k *Kernel) checkLaunch(q *sickle.Queue, p plan, want *Env, panics map[sickle.Dim]sickle.KernelError) error {
	got, failure, err := k.run(q, p)
	switch {
	case err != nil:
		return err
	case failure == nil && len(panics) == 0:
		return compare(got, want)
	case failure == nil:
		return fmt.Errorf("no panic, but Go has %v", anyPanic(panics))
	}
	expected, ok := panics[failure.Item]
	switch {
	case !ok && k.ForGroups != nil && len(panics) > 0:
		return nil // host stopped at another item
	case !ok:
		return fmt.Errorf("a panic that Go does not have: %v", failure)
	case conformance.Diff(*failure, expected) != "":
		return fmt.Errorf("the wrong panic: %v\n\twant %v", failure, &expected)
	}
	return nil
}

func anyPanic(panics map[sickle.Dim]sickle.KernelError) *sickle.KernelError {
	return &slices.Collect(maps.Values(panics))[0]
}

func closure[F any](f F) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&f)) }
