// Package link makes one kernel of a launch's body and all that it calls. It
// also works out what the host must read at each launch to pass as parameters,
// and what memory the kernel touches.
package link

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// Limits on runaway inlining.
const (
	maxValues = 200_000 // in a kernel, once every call is inlined
	maxRounds = 100     // of calls through func values, one inside another
)

// ErrNeedsLaunch says that a kernel's code depends on a captured func value or interface.
var ErrNeedsLaunch = errors.New("it uses a captured func value or interface, so only a launch can tell its code")

// Refusal is code that cannot run on a device. It matches errors.ErrUnsupported.
type Refusal struct {
	Pos    *ir.Pos // with its callers
	Reason string
}

func (r *Refusal) Error() string { return r.Pos.Describe(r.Reason) }

func (r *Refusal) Is(err error) bool { return err == errors.ErrUnsupported }

// Linker links kernels for one target, with or without FastMath. It is not safe for concurrent use.
type Linker struct {
	Program  abi.Program
	Target   *target.Target
	FastMath bool

	prepared map[uint64]*ir.Func // nil while a function's own callees are being prepared
}

// Request names a kernel to link.
type Request struct {
	ID   uint64
	Kind ir.LaunchKind
	// Body is the launch's closure. If it is nil, nothing is read from the host.
	Body   unsafe.Pointer
	Inputs *[opt.NumInputs]int64
	Held   Held // set with Body
	// Pinned holds the paths of variables that the kernel must read on the
	// device, since it writes them or a buffer holds them.
	Pinned map[string]bool
	Seen   Seen
}

// Kernel is a linked kernel. Its parameters are the launch's inputs, in the
// order of [opt.InputCount] and the rest, and then values that the host reads.
type Kernel struct {
	Func      *ir.Func
	Objects   []Object
	Locals    []Local
	Summaries []Summary
	// Slices describes the parameters that point to a slice, where its length is one too.
	Slices map[int]opt.Slice
	// SharedClasses counts the classes, from 1 on, that a launch can make overlap.
	SharedClasses int
	// ComparesPointers means that even pointers which are never followed must agree with those that are.
	ComparesPointers bool

	plan       plan
	paramSlots []int32 // by parameter
	reads      []read
	interfaces []interfaceSlots
}

// linking is the state of one Link.
type linking struct {
	*Linker
	Request
	*Kernel
	f      *ir.Func
	slots  []Slot
	places []place // by slot
	paths  map[string]int32
	params map[int32]*ir.Value // by slot
	err    error

	handled [][]int64 // the codes that open calls have cases for
	late    Seen      // codes that came to light too late for that
}

// Link returns the kernel, or a [*Refusal] or ErrNeedsLaunch.
func (l *Linker) Link(request Request) (_ *Kernel, err error) {
	defer ir.CatchBug(&err)
	body, err := l.prepare(request.ID)
	if err != nil {
		return nil, err
	} else if body == nil {
		return nil, fmt.Errorf("the program has no image for function %#x: %w", request.ID, errors.ErrUnsupported)
	}
	k := &linking{Linker: l, Request: request, Kernel: &Kernel{}, f: ir.NewFunc(body.Name),
		paths: map[string]int32{}, params: map[int32]*ir.Value{}, handled: [][]int64{nil}}
	k.Kernel.Func, k.f.ID, k.f.Pos = k.f, body.ID, body.Pos
	k.f.Stage, k.f.Launch = ir.Linking, request.Kind
	k.callBody(body)
	for _, stage := range []func(){k.resolve, k.refuse, k.finishArithmetic, k.liftFields, k.findMemory, k.prunePlan, k.addSummaries} {
		if stage(); k.err == ErrNeedsLaunch {
			k.refuseStores()
		}
		if k.err != nil {
			return nil, k.err
		}
	}
	if k.late != nil {
		request.Seen = request.Seen.With(k.late)
		return l.Link(request)
	}
	k.f.Stage = ir.Linked
	return k.Kernel, nil
}

// Check links a function with no values at hand, only to find what cannot run.
func Check(program abi.Program, id uint64, kind ir.LaunchKind, t *target.Target) error {
	_, err := (&Linker{Program: program, Target: t}).Link(Request{ID: id, Kind: kind})
	return err
}

func (k *linking) fail(pos *ir.Pos, format string, args ...any) {
	if k.err == nil {
		k.err = &Refusal{pos, fmt.Sprintf(format, args...)}
	}
}

func (k *linking) callBody(body *ir.Func) {
	k.declareInputs()
	b := &ir.Builder{Block: k.f.Entry()}
	args := []*ir.Value{k.param(k.bodySlot(), ir.Ptr)}
	for d, p := range body.Params[1:] {
		arg := b.Const(p.Type, 0)
		if k.Kind != ir.ForGroups {
			arg = b.Op(ir.OpAdd, opt.ID(b, ir.OpGlobalID, ir.I64, d), k.f.Params[opt.InputOffset+d])
		}
		args = append(args, arg)
	}
	opt.Inline(b, body, args)
	b.Block.Return()
}

// resolve alternates between reading from the host and inlining what that
// uncovers. It turns to the costlier steps only when the others find nothing.
func (k *linking) resolve() {
	f := k.f
	for rounds := 0; k.err == nil; {
		opt.Tidy(f)
		if k.err = checkSize(f); k.err != nil {
			return
		}
		if k.foldViews() || expandMessages(f) || k.lift() {
			continue
		}
		call := k.inlineDynamic()
		if call == nil {
			if opt.Unroll(f) || opt.SelectElements(f, true) {
				continue
			}
			call = k.inlineOpen()
		}
		if call == nil && !k.sealOpen() {
			return
		} else if rounds++; rounds > maxRounds {
			k.fail(call, "calls through func values and interfaces nest more than %d deep; a kernel cannot recurse", maxRounds)
		}
	}
}

func checkSize(f *ir.Func) error {
	if opt.Size(f) > maxValues {
		return &Refusal{f.Pos, fmt.Sprintf("%s has more than %d operations once its calls are inlined; call large helpers from a loop", f.Name, maxValues)}
	}
	return nil
}

// refuse reports the first thing that is left and cannot run.
func (k *linking) refuse() {
	for v := range k.f.Values {
		switch {
		case v.Op == ir.OpRefuse, v.Op == ir.OpCheck && v.Text != "" && v.Args[0].Is(0):
			k.fail(v.Pos, "%s", v.Text)
		case v.Msg.Has(ir.ArgVariadic):
			k.fail(v.Pos, "the number of values to format must be constant")
		}
	}
}

func (k *linking) finishArithmetic() {
	opt.Settle(k.f, k.FastMath)
	k.lift()
	k.liftDivisors()
	opt.Simplify(k.f)
}
