package target

// Costs are the thresholds by which the compiler schedules a kernel for a kind
// of device. Work and code are counted roughly in instructions, as analysis.Cost does.
type Costs struct {
	// GroupSize is the usual number of threads in a group of a For launch.
	// Kernels that gather get GatherGroupSize, and no group is cut below FewestThreads.
	GroupSize, GatherGroupSize, FewestThreads int
	// LocalBytes is the local memory that a group may be given and still leave room for enough others.
	LocalBytes int
	// StackBytes is how much of that a thread takes for the frames of its first recursive calls, if those are small.
	StackBytes int

	// TileBytes is the local memory that a contraction may take, and ContractionCode bounds the code of its inner loop.
	TileBytes, ContractionCode int
	// Registers counts the words that a compute unit shares among its threads.
	Registers int
	// VectorWords is how many of those make a register, on a target with Lanes.
	VectorWords int

	// MostItems bounds the items of a thread, and TileCode the code for all of them.
	MostItems, TileCode int
	// WorthSharing is the part of an item's work that its neighbour must have too, for one thread to take both.
	WorthSharing float64
	// HeavyItem is the work from which items gain by forming their constants once.
	HeavyItem float64
	// Up to LightCode, starting a thread costs as much as running it. Up to MediumCode, two items fit its registers.
	LightCode, MediumCode int

	// Unroll is how far a loop that loads is unrolled. SparseUnroll is for launches of too few threads to hide latency.
	Unroll, SparseUnroll UnrollLimit
	// PollInterval is the work between two looks at the claim word, or 0 to look in every iteration.
	PollInterval int
}

// UnrollLimit bounds the copies of a loop's body, and their code.
type UnrollLimit struct{ Times, Code int }

// GPUCosts come from measurements on an H200.
var GPUCosts = Costs{
	GroupSize: 256, GatherGroupSize: 512, FewestThreads: 64, LocalBytes: 32 << 10, StackBytes: 64,
	TileBytes: 48 << 10, ContractionCode: 2100, Registers: 64 << 10,
	MostItems: 32, TileCode: 3600, WorthSharing: 0.2, HeavyItem: 100, LightCode: 60, MediumCode: 600,
	Unroll: UnrollLimit{8, 400}, SparseUnroll: UnrollLimit{64, 1600}, PollInterval: 2048,
}

// CPUCosts are for a target with Lanes. It polls in every iteration, since the
// word stays in the L1 cache, and a count of work would differ from lane to lane.
var CPUCosts = Costs{
	LocalBytes: 32 << 10, TileBytes: 2 << 20, MostItems: 4, TileCode: 1200, WorthSharing: 0.2,
	Unroll: UnrollLimit{4, 400},
}

// CUDAFrameBytes is the most private memory that CUDA gives a thread. Other GPUs are held to it too.
const CUDAFrameBytes = 512 << 10

// GPUHeapFrameBytes has room for the default heap, and some variables beside it.
const GPUHeapFrameBytes = 96 << 10
