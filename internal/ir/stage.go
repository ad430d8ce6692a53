package ir

// Stage says how far a function has come from Go source to a target. Each has
// its own ops, which the op table lists, and rules, which [Func.Verify] checks.
type Stage uint8

const (
	// Portable is what the front end writes and a program embeds. Functions call
	// one another, read captured variables through host pointers, and keep each
	// run-time check as an op. It holds no Go types: see [Role] for what it records.
	Portable Stage = iota
	// Linking is a function inside the linker, for one target: traits are
	// constants, calls are being inlined, and each call has its [Value.Site].
	Linking
	// Linked is one function with no calls and no results, for [Func.Launch]. Its
	// parameters are the launch's inputs, and then values that the host reads.
	Linked
	// Specialised is one variant of that, inside the optimiser. [Func.Kernel] is set.
	Specialised
	// Addressed has no checks, prints or variables. Every access names its [Space],
	// and the address of a local or private one is an I32.
	Addressed
	// Lowered is what a target reads. Its control flow is reducible, its blocks are in
	// the order of [Func.Order], and no edge into a block with phis leaves one that branches.
	Lowered
)

var stageNames = []string{"portable", "linking", "linked", "specialised", "addressed", "lowered"}

func (s Stage) String() string { return stageNames[s] }

// LaunchKind is the method of Queue that runs a kernel.
type LaunchKind uint8

const (
	NoLaunch LaunchKind = iota
	For1                // the range counts items, in 1, 2 or 3 dimensions
	For2
	For3
	ForGroups // the range counts groups, in 3 dimensions
)

var launchNames = []string{"", "for1", "for2", "for3", "forgroups"}

func (k LaunchKind) String() string { return launchNames[k] }

// For is the kind whose range counts items in that many dimensions.
func For(dims int) LaunchKind { return For1 + LaunchKind(dims-1) }

// Dims is how many dimensions the range has.
func (k LaunchKind) Dims() int { return int(min(k, For3)) }
