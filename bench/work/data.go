package work

import (
	"errors"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
)

// A Space owns the memory of one benchmark. It keeps the first error, so
// that preparing data reads as straight code.
type Space struct {
	Setup
	Opts     []sickle.LaunchOption // for the launches that are timed
	Sizes    []int                 // for the next calls of Size to return, in place of the scale's
	Err      error
	releases []func() error
}

func (w *Space) Note(err error) {
	if w.Err == nil {
		w.Err = err
	}
}

func (w *Space) Close() error {
	err := w.Q.Wait()
	for _, release := range w.releases {
		err = errors.Join(err, release())
	}
	return err
}

// Hold keeps host data on the device, in a buffer.
func (w *Space) Hold(roots ...any) {
	buffer, err := sickle.NewBuffer(roots...)
	w.Note(err)
	if err == nil {
		w.releases = append(w.releases, buffer.Discard)
	}
}

func Zeros[T any](w *Space, n int) []T {
	s, err := sickle.Alloc[T](w.Q, w.Memory, n)
	w.Note(err)
	if err == nil {
		w.releases = append(w.releases, func() error { return sickle.Free(w.Q, s) })
	}
	return s
}

// Generate makes its data on the device, since a gigabyte from the host would
// take longer than the benchmark.
func Generate[T any](w *Space, n int, element func(i int) T) []T {
	s := Zeros[T](w, n)
	w.Note(w.Q.For(len(s), func(i int) { s[i] = element(i) }))
	return s
}

// Random is number i of a stream of random bits. This, Unit and SampleIndex
// have their equals in twins.h.
func Random(stream, i int) uint32 {
	x := uint32(i)*0x9e3779b1 + uint32(stream)*0x632be5ab
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}

// Unit is in [0, 1), and exact in float32.
func Unit(stream, i int) float32 { return float32(Random(stream, i)>>8) / (1 << 24) }

func RandomFloats[T float32 | float64](w *Space, n, stream int) []T {
	return Generate(w, n, func(i int) T { return T(Unit(stream, i)) })
}

func RandomInts[T uint8 | uint32 | uint64](w *Space, n, stream int) []T {
	return Generate(w, n, func(i int) T { return T(Random(stream, i)) })
}

func RandomBelow[T uint8 | int32](w *Space, n, stream, limit int) []T {
	return Generate(w, n, func(i int) T { return T(Random(stream, i) % uint32(limit)) })
}

// View sees numbers as the structs that they make up.
func View[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(From))/unsafe.Sizeof(*new(To)))
}

const (
	Samples     = 4096
	edgeSamples = 64
)

// SampleIndex places sample i among n results. The ends, where tails go wrong, are always taken.
func SampleIndex(i, n int) int {
	switch {
	case n <= Samples || i < edgeSamples:
		return i
	case i < 2*edgeSamples:
		return n - 1 - (i - edgeSamples)
	}
	return int(Random(0, i)) % n
}

func Sample[T algo.Number](q *sickle.Queue, s []T) ([]float64, error) {
	taken := make([]float64, min(len(s), Samples))
	return taken, q.For(len(taken), func(i int) { taken[i] = float64(s[SampleIndex(i, len(s))]) })
}

// Sampler returns a job's result function, which samples each output in turn.
func Sampler[T algo.Number](w *Space, outputs ...[]T) func() ([]float64, error) {
	return func() (all []float64, err error) {
		for _, s := range outputs {
			taken, err := Sample(w.Q, s)
			if err != nil {
				return nil, err
			}
			all = append(all, taken...)
		}
		return all, nil
	}
}

func (w *Space) Size(gpu, cpu, tiny int) (n int) {
	if len(w.Sizes) == 0 {
		return w.Setup.Size(gpu, cpu, tiny)
	}
	n, w.Sizes = w.Sizes[0], w.Sizes[1:]
	return n
}
