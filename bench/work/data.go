package main

import (
	"errors"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
)

// A workspace owns the memory of one benchmark. It keeps the first error, so
// that preparing data reads as straight code.
type workspace struct {
	setup
	opts     []sickle.LaunchOption // for the launches that are timed
	sizes    []int                 // for the next calls of size to return, in place of the scale's
	err      error
	releases []func() error
}

func (w *workspace) note(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *workspace) close() error {
	err := w.q.Wait()
	for _, release := range w.releases {
		err = errors.Join(err, release())
	}
	return err
}

// hold keeps host data on the device, in a buffer.
func (w *workspace) hold(roots ...any) {
	buffer, err := sickle.NewBuffer(roots...)
	w.note(err)
	if err == nil {
		w.releases = append(w.releases, buffer.Discard)
	}
}

func zeros[T any](w *workspace, n int) []T {
	s, err := sickle.Alloc[T](w.q, w.memory, n)
	w.note(err)
	if err == nil {
		w.releases = append(w.releases, func() error { return sickle.Free(w.q, s) })
	}
	return s
}

// generate makes its data on the device, since a gigabyte from the host would
// take longer than the benchmark.
func generate[T any](w *workspace, n int, element func(i int) T) []T {
	s := zeros[T](w, n)
	w.note(w.q.For(len(s), func(i int) { s[i] = element(i) }))
	return s
}

// random is number i of a stream of random bits. This, unit and sampleIndex
// have their equals in cuda/harness.cuh.
func random(stream, i int) uint32 {
	x := uint32(i)*0x9e3779b1 + uint32(stream)*0x632be5ab
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}

// unit is in [0, 1), and exact in float32.
func unit(stream, i int) float32 { return float32(random(stream, i)>>8) / (1 << 24) }

func randomFloats[T float32 | float64](w *workspace, n, stream int) []T {
	return generate(w, n, func(i int) T { return T(unit(stream, i)) })
}

func randomInts[T uint8 | uint32 | uint64](w *workspace, n, stream int) []T {
	return generate(w, n, func(i int) T { return T(random(stream, i)) })
}

func randomBelow[T uint8 | int32](w *workspace, n, stream, limit int) []T {
	return generate(w, n, func(i int) T { return T(random(stream, i) % uint32(limit)) })
}

// view sees numbers as the structs that they make up.
func view[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(From))/unsafe.Sizeof(*new(To)))
}

const (
	samples     = 4096
	edgeSamples = 64
)

// sampleIndex places sample i among n results. The ends, where tails go wrong, are always taken.
func sampleIndex(i, n int) int {
	switch {
	case n <= samples || i < edgeSamples:
		return i
	case i < 2*edgeSamples:
		return n - 1 - (i - edgeSamples)
	}
	return int(random(0, i)) % n
}

func sample[T algo.Number](q *sickle.Queue, s []T) ([]float64, error) {
	taken := make([]float64, min(len(s), samples))
	return taken, q.For(len(taken), func(i int) { taken[i] = float64(s[sampleIndex(i, len(s))]) })
}

// sampler returns a job's result function, which samples each output in turn.
func sampler[T algo.Number](w *workspace, outputs ...[]T) func() ([]float64, error) {
	return func() (all []float64, err error) {
		for _, s := range outputs {
			taken, err := sample(w.q, s)
			if err != nil {
				return nil, err
			}
			all = append(all, taken...)
		}
		return all, nil
	}
}

func (w *workspace) size(gpu, cpu, tiny int) (n int) {
	if len(w.sizes) == 0 {
		return w.setup.size(gpu, cpu, tiny)
	}
	n, w.sizes = w.sizes[0], w.sizes[1:]
	return n
}
