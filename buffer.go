package sickle

import "github.com/sickle/sickle/internal/runtime"

// Buffer keeps slices on devices between launches, and moves them from one
// device to another as needed. Kernels go on using the plain slices. The host
// touches them only in [Buffer.View] and [Buffer.Update], until [Buffer.Close].
//
// A host write at another time either takes effect or makes the next View, Update or
// Close fail. A host read at another time may find nonsense where kernels write.
//
// A buffer holds memory, not variables: swapping two held slices is safe. The
// garbage collector does not release it: call Close or [Buffer.Discard].
//
// What a failed kernel wrote, and whatever is computed from it, never passes
// for a result. View, Close, and calls that bring that data to the host return
// the kernel's error, until Update has reported it.
type Buffer struct{ held *runtime.Buffer }

func (b *Buffer) impl() *runtime.Buffer {
	if b == nil {
		return nil
	}
	return b.held
}

// NewBuffer holds every slice of pointer-free elements that the roots reach
// now, through slices, arrays, structs and pointers, but not through maps,
// interfaces, funcs or Sickle's own types. A root is a slice or a pointer, of a
// type that can hold such a slice. Whatever leads to the slices, and strings,
// stay ordinary memory.
//
// Slices that overlap are merged. A slice inside one that is already held is
// shared, and released with its last buffer. One that overlaps a held slice
// without lying inside it is an error.
func NewBuffer(roots ...any) (*Buffer, error) {
	b, err := runtime.NewBuffer(roots)
	if err != nil {
		return nil, err
	}
	return &Buffer{b}, nil
}

// NewDeepBuffer is [NewBuffer] that also holds strings, and all that leads to the data:
// pointers, slices of slices, interfaces, funcs and maps. A launch neither walks nor
// sends any of it again. Channels, unsafe pointers, and the types of Sickle and of package
// sync are not followed, and a struct's mutex may be used at any time.
//
// The host may read what leads to the data at any time, but not the pointer-free fields
// beside it that kernels write. It changes any of it only in [Buffer.Update], after which
// the buffer holds what its roots then reach, and sends all of that anew. An Update whose
// only lists just slices of pointer-free elements may change those alone, and is cheap.
func NewDeepBuffer(roots ...any) (*Buffer, error) {
	b, err := runtime.NewDeepBuffer(roots)
	if err != nil {
		return nil, err
	}
	return &Buffer{b}, nil
}

// View brings the buffer up to date on the host, and calls f, which may read it.
// Given held roots or sub-slices in only, it concerns just those. A call that
// would write them during f returns [ErrBusy]. If a failed kernel wrote them, View
// returns its error, without calling f.
func (b *Buffer) View(f func(), only ...any) error { return b.impl().View(f, only) }

// Update is as [Buffer.View], but f may also write, and any call that would use
// the slices during f returns [ErrBusy]. If a failed kernel wrote them, Update
// returns its error and clears it, without calling f.
func (b *Buffer) Update(f func(), only ...any) error { return b.impl().Update(f, only) }

// Close waits for the buffer's kernels, writes their results back, and makes
// the slices ordinary memory again. If a failed kernel wrote them, it does so
// and returns that kernel's error. It is safe to repeat.
func (b *Buffer) Close() error { return b.impl().Close() }

// Discard is as [Buffer.Close], but copies nothing back: what kernels wrote is
// unspecified, and the rest is as it was.
func (b *Buffer) Discard() error { return b.impl().Discard() }
