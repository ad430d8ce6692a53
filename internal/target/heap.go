package target

// HeapBytes is the launch option of that name. Its zero value is the default.
type HeapBytes struct{ beyondDefault int64 }

const (
	defaultHeapBytes = 64 << 10
	// maxHeapBytes lets three offsets into the heap be added in 32 bits, and leaves room for variables beside it.
	maxHeapBytes = 1000 << 20
)

// HeapOf is the option for a bound of n bytes.
func HeapOf(n int) HeapBytes { return HeapBytes{min(int64(n), maxHeapBytes) - defaultHeapBytes} }

// Bytes is the bound.
func (h HeapBytes) Bytes() int64 { return defaultHeapBytes + h.beyondDefault }
