// Package opt is the optimiser. The linker uses its general passes while it
// inlines. [Lower] then makes one variant of a linked kernel, for a target and
// for what is known of a launch.
package opt

import (
	"fmt"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// Size counts a function's values.
func Size(f *ir.Func) (n int) {
	for _, b := range f.Blocks {
		n += len(b.Values)
	}
	return n
}

// Tidy simplifies f and puts its variables in registers, until neither finds more to do.
func Tidy(f *ir.Func) {
	Simplify(f)
	for promote(f) || forwardClosures(f) || threadJumps(f) || branchesToChecks(f) {
		Simplify(f)
	}
}

// Settle takes the decisions that affect how floats round. It runs once on a
// linked kernel, so that all its variants give the same results.
func Settle(f *ir.Func, fastMath bool) {
	flattenAll(f, func(*ir.Value) int { return 4 })
	if fastMath {
		approximate(f)
		Simplify(f)
	}
	fuse(f)
	rewriteInductions(f)
	Simplify(f)
}

// Spec is what a variant may take for granted.
type Spec struct {
	Target   *target.Target
	Dims     int // 1 to 3 for the For launches, 0 for ForGroups
	FastMath bool
	// Stoppable makes items end soon once the claim word holds the ticket. Such a
	// variant reads those two inputs even if it cannot panic.
	Stoppable bool
	Shape     Shape
	Claims    []bounds.Claim
	// Fixed gives the values of some parameters.
	Fixed map[int]int64
	// Slices describes the parameters that point to a slice's elements.
	Slices map[int]Slice
	// Extents gives, for the other pointer parameters, how many bytes the kernel may touch.
	Extents map[int]int64
	// Alone reports whether a class's memory overlaps no other's where either is written.
	Alone func(class uint16) bool
	// Lacks reports whether a parameter has none of some bits. The variant is tied to each yes.
	Lacks func(param int, bits int64) bool
	// Prove returns the claims that the program makes for this launch, and ties
	// the variant to them. It may be nil.
	Prove func(*bounds.Program) []bounds.Claim
	// Typical holds the parameters of one launch, or is nil. It steers choices that leave every launch right.
	Typical []int64
	// Dump, if it is not nil, is given the kernel after each pass.
	Dump func(pass string, f *ir.Func)
}

// isMultiple is Lacks for a power of two that must divide the parameter.
func (s *Spec) isMultiple(param int, of int64) bool { return s.Lacks(param, of-1) }

// Slice is the size of a slice's elements, and the parameter that counts them.
type Slice struct {
	ElementBytes int64
	Length       int
}

// Lowered is a variant, ready for its target.
type Lowered struct {
	Func *ir.Func
	// Args says where each of its parameters comes from.
	Args []Arg
	// Tile is how many items a group covers, and PerThread how many each thread takes.
	Tile, PerThread [3]int
	Sites           []Site // by the number that a record holds
	Constants       []byte
	LocalBytes      int64 // that a For launch needs
	MayPanic        bool
	Prints          bool
}

// lowering is the state of one Lower.
type lowering struct {
	*Spec
	Lowered
	f *ir.Func
	// spread means that a thread's items in X are a group's width apart, not adjacent.
	spread bool
}

type pass struct {
	name string
	run  func(*lowering)
}

func plain(run func(*ir.Func)) func(*lowering) { return func(l *lowering) { run(l.f) } }

// passes run in this order, each followed by Simplify.
var passes = []pass{
	{"claims", (*lowering).applyClaims}, // first: claims name the values of the linked kernel
	{"constants", (*lowering).applyConstants},
	{"arrays", (*lowering).unrollAndProve},
	{"atomics", (*lowering).relaxAtomics},
	{"tallies", (*lowering).markTallies},
	{"stores", plain(mergeStores)},
	{"flatten", (*lowering).flatten},
	{"rotate", plain(rotateLoops)}, // so that a loop's body is sure to run, and its loads can be hoisted
	{"inductions", plain(mergeInductions)},
	{"addresses", plain(regroupIndexes)},
	{"hoist", (*lowering).hoist},
	{"memory", (*lowering).keepInRegisters},
	{"coarsen", (*lowering).coarsen}, // needs the branches flattened, and sees items, not threads
	{"stage", (*lowering).stageStores},
	{"divide", (*lowering).divideByMultiplying}, // after coarsen, which settles most remainders of neighbours
	{"hoist", (*lowering).hoist},
	{"unroll", (*lowering).unrollPartly},
	{"addresses", plain(regroupIndexes)}, // again: the copies now share bases and loads
	{"vectorise", (*lowering).vectorise},
	{"grid", (*lowering).mapToGrid},
	{"counters", (*lowering).keepTalliesLocally}, // after grid: idle threads must reach its barriers
	{"checks", (*lowering).batchChecks},
	{"hoist", (*lowering).hoist},
	{"strength", (*lowering).stepPointers},
	{"polls", (*lowering).pollForStop},
	{"messages", (*lowering).lowerMessages}, // passes before this see checks, not their cold blocks
	{"spaces", (*lowering).lowerSpaces},
}

// Verifying makes Lower verify the kernel after every pass, not only the last. Tests set it.
var Verifying bool

// Lower makes a variant of a linked kernel, which it does not change.
func Lower(kernel *ir.Func, spec *Spec) (*Lowered, error) {
	l := &lowering{Spec: spec, f: kernel.Clone()}
	l.PerThread = [3]int{1, 1, 1}
	for i := range kernel.Params {
		l.Args = append(l.Args, Arg{Param: i})
	}
	for _, p := range passes {
		p.run(l)
		Simplify(l.f)
		if spec.Dump != nil {
			spec.Dump(p.name, l.f)
		}
		if Verifying {
			if err := l.f.Verify(); err != nil {
				return nil, fmt.Errorf("after the pass %s: %w", p.name, err)
			}
		}
	}
	l.finish()
	if err := l.checkFeatures(); err != nil {
		return nil, err
	}
	l.Func = l.f
	return &l.Lowered, l.f.Verify()
}
