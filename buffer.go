package sickle

import "github.com/sickle/sickle/internal/runtime"

// Buffer keeps slices on devices between launches, and moves them from one
// device to another as needed. Kernels go on using the plain slices. The host
// touches them only in [Buffer.View] and [Buffer.Update], until [Buffer.Close].
//
// A buffer holds memory, not variables: swapping two held slices is safe.
//
// What a failed kernel wrote, and whatever is computed from it, never passes
// for a result. View, Close, and calls that bring that data to the host return
// the kernel's error, until Update has reported it.
type Buffer runtime.Buffer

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
	return (*Buffer)(b), err
}

// View brings the buffer up to date on the host, and calls f, which may read it.
// If only lists held roots or sub-slices, View concerns just those. A call that
// would write them during f returns [ErrBusy].
func (b *Buffer) View(f func(), only ...any) error { return (*runtime.Buffer)(b).View(f, only) }

// Update is as [Buffer.View], but f may also write, and any call that would use
// the slices during f returns [ErrBusy]. If a failed kernel wrote them, Update
// returns its error and clears it, without calling f.
func (b *Buffer) Update(f func(), only ...any) error { return (*runtime.Buffer)(b).Update(f, only) }

// Close waits for the buffer's kernels, writes their results back, and makes
// the slices ordinary memory again. It is safe to repeat.
func (b *Buffer) Close() error { return (*runtime.Buffer)(b).Close() }

// Discard is as [Buffer.Close], but copies nothing back: what kernels wrote is unspecified.
func (b *Buffer) Discard() error { return (*runtime.Buffer)(b).Discard() }
