// Package link makes one kernel of a launch's body and all that it calls. It
// also works out what the host must read at each launch to pass as parameters.
// [steps] is the whole of it.
package link

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target"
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

// Linker links kernels for one target. It is not safe for concurrent use.
type Linker struct {
	Program abi.Program
	Target  *target.Target

	prepared map[versionOf]*function
	paths    map[Path]*Path
	sites    sites
}

// Options are those of a launch that change its linked kernel.
type Options struct {
	Math
	HeapBytes target.HeapBytes
}

// Math is the options that change each of its functions.
type Math struct{ FastMath, StrictMath bool }

// Request names a kernel to link.
type Request struct {
	ID   uint64
	Kind ir.LaunchKind
	// Body is the launch's closure. If it is nil, nothing is read from the host.
	Body   unsafe.Pointer
	Known  *Known // what the source says of it in that case, if anything
	Inputs *[launch.NumInputs]int64
	Held   Held // set with Body
	// OnDevice holds the variables that the kernel must read for itself, since it
	// writes them or a buffer holds them. It and Profile come from this linker's earlier kernels.
	OnDevice map[*Path]bool
	Profile  Profile
	Options
	// Explore asks for a kernel that is only surveyed, and never run. It goes on past
	// a call that has no case yet, so that one survey finds the codes of the calls behind it too.
	Explore bool
	Trace   *pipeline.Trace // may be nil
}

// Kernel is a linked kernel. Its parameters are the launch's inputs, in the
// order of [launch.InputCount] and the rest, and then values that the host reads.
type Kernel struct {
	Func *ir.Func
	footprint.Footprint
	// Slices describes the parameters that point to a slice, where its length is one too.
	Slices map[int]launch.Slice
	// LostStores means that the source may write memory which the footprint lacks, by code that folding has removed.
	LostStores bool
	// ReadsMaps means that each launch copies some of the host's maps to tables.
	ReadsMaps bool
	// Directory, unless it is nil, lists the tables of the maps that the kernel finds in memory. See [DirectorySlot].
	Directory *footprint.Object
	// Missed holds the codes that came to light too late to get a case. Unless
	// it is nil the kernel must not run, but be linked again with them.
	Missed Profile

	plan       plan
	paramSlots []int32 // by parameter
	locals     []local
	reads      []read
	interfaces []interfaceSlots
	digest     []byte // of Func, once it has been detached
}

// linking is the state of one Link.
type linking struct {
	*Linker
	Request
	*Kernel
	f      *ir.Func
	own    *function // f, as a caller
	slots  []Slot
	places []place // by slot
	slotOf map[*Path]int32
	params map[int32]*ir.Value // by slot
	err    error

	lastInlined *ir.Pos // of a dynamic call

	findings
	subroutines []*subroutine
	renderings  int             // the calls that renderInterfaces has added
	reentries   map[uint64]int  // by function: how often it was inlined in itself
	selectors   map[int32]int64 // by site: the Imm of each dynamic call that has a case
}

// findings are what an attempt to link learns too late. It then fails with errAgain, and the next starts with them.
type findings struct {
	version
	recursive map[dynamicCalls]bool
}

var errAgain = errors.New("the kernel must be linked again")

// steps take the body to a linked kernel. Each file's first comment shows what its step matches.
var steps = pipelineOf(
	named("body", (*linking).inlineBody),
	named("resolve", (*linking).resolve),
	named("refuse", (*linking).refuseWhatIsLeft),
	named("unwind", (*linking).lowerUnwinding),
	named("floats", (*linking).canonicalise),
	named("totals", (*linking).passTotals),
	simplified("divisors", (*linking).liftDivisors), // after floats, which uncovers loads by flattening branches
	named("fields", (*linking).liftFields),
	named("locals", (*linking).placeLocals),
	simplified("closures", (*linking).shareBareClosures),
	named("restores", (*linking).dropRestores),
	simplified("capacities", (*linking).lowerCapacities), // after restores, which looks for a store of the loaded word itself
	simplified("footprint", (*linking).findFootprint),    // sets classes, and then lays out the heap
	named("deadstores", (*linking).findLostStores),
	named("prune", (*linking).prune),
)

func pipelineOf(passes ...pipeline.Pass[*linking]) *pipeline.Pipeline[*linking] {
	return &pipeline.Pipeline[*linking]{Passes: passes, Cleanup: opt.Simplify, Func: func(k *linking) *ir.Func { return k.f }}
}

func named(name string, run func(*linking)) pipeline.Pass[*linking] {
	return pipeline.Pass[*linking]{Name: name, Raw: true, Run: func(k *linking) error { run(k); return k.err }}
}

func simplified(name string, run func(*linking)) pipeline.Pass[*linking] {
	step := named(name, run)
	step.Raw = false
	return step
}

// Link returns the kernel, or a [*Refusal] or ErrNeedsLaunch.
func (l *Linker) Link(request Request) (_ *Kernel, err error) {
	defer ir.CatchBug(&err)
	l.start()
	k := &linking{findings: findings{recursive: map[dynamicCalls]bool{}}}
	for err = errAgain; err == errAgain; {
		k = &linking{Linker: l, Request: request, Kernel: &Kernel{}, findings: k.findings, slotOf: map[*Path]int32{},
			params: map[int32]*ir.Value{}, reentries: map[uint64]int{}, selectors: map[int32]int64{}}
		err = steps.Run(k, request.Trace)
	}
	if err == ErrNeedsLaunch {
		err = cmp.Or(k.certainRefusal(), err)
	}
	if err != nil {
		return nil, err
	}
	return k.Kernel, nil
}

func (l *Linker) start() {
	if l.prepared == nil {
		l.prepared, l.paths, l.sites = map[versionOf]*function{}, map[Path]*Path{}, newSites()
	}
}

// Check links a function with no values at hand, only to find what cannot run. With [ir.NoLaunch] it is one that a kernel calls.
func Check(program abi.Program, id uint64, kind ir.LaunchKind, t *target.Target) error {
	_, err := (&Linker{Program: program, Target: t}).Link(Request{ID: id, Kind: kind})
	return err
}

func (k *linking) canonicalise() {
	k.watchStores(k.own, func(f *ir.Func) { opt.Canonicalise(f, k.FastMath, k.StrictMath) })
}

func (k *linking) fail(pos *ir.Pos, format string, args ...any) {
	if k.err == nil {
		k.err = &Refusal{pos, fmt.Sprintf(format, args...)}
	}
}

// inlineBody starts the kernel: a function of the launch's inputs that calls the body with its closure and indexes.
func (k *linking) inlineBody() {
	body, err := k.prepare(k.ID)
	if body == nil {
		k.err = cmp.Or(err, fmt.Errorf("the program has no image for function %#x: %w", k.ID, errors.ErrUnsupported))
		return
	}
	k.f = ir.NewFunc(body.Name)
	k.f.ID, k.f.Pos, k.f.Stage, k.f.Launch = body.ID, body.Pos, ir.Linking, k.Kind
	k.Func, k.own = k.f, newFunction(k.f)
	k.declareInputs()
	b := &ir.Builder{Block: k.f.Entry()}
	args := []*ir.Value{k.param(k.bodySlot(), ir.Ptr)}
	for d, p := range body.Params[1:] {
		arg := b.Const(p.Type, 0)
		if k.Kind == ir.NoLaunch {
			arg = unknownValue(b, p.Type)
		} else if k.Kind != ir.ForGroups {
			arg = b.Op(ir.OpAdd, edit.ID(b, ir.OpGlobalID, ir.I64, d), k.f.Params[launch.InputOffset+d])
		}
		args = append(args, arg)
	}
	inline := func(b *ir.Builder) {
		edit.Inline(b, body.Func, args)
		k.own.dead.inherit(&body.dead, args)
	}
	if k.outlines {
		k.enclose(b, inline)
	} else {
		inline(b)
	}
	b.Block.Return()
}
