package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	goruntime "runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/deep"
)

// deepHold is what a deep buffer has in place of extents.
type deepHold struct {
	roots     []any
	origin    uintptr
	structure atomic.Pointer[structure] // nil once it is closed
}

// A structure is an image and its block. Deep buffers that reach the same variable or slice have one between them.
type structure struct {
	*deep.Image
	entry   *entry
	holders []*Buffer
	shared  *Buffer // holds the image's shared slices
}

// NewDeepBuffer holds all that the roots reach. It notes its caller's caller.
func NewDeepBuffer(roots []any) (*Buffer, error) {
	for _, root := range roots {
		if root == nil {
			return nil, errors.New("sickle: NewDeepBuffer: a root is nil")
		}
		t := reflect.TypeOf(root)
		isOurs := isOwnType(t) || t.Kind() == reflect.Pointer && isOwnType(t.Elem())
		if pointerFree(t) || isOurs {
			return nil, fmt.Errorf("sickle: NewDeepBuffer: a root of type %v reaches nothing that a buffer can hold", t)
		}
	}
	if !deep.Supported {
		return NewBuffer(slicesIn(deep.Walk(roots, isOpaque)))
	}
	var origin [1]uintptr
	goruntime.Callers(3, origin[:])
	b := &Buffer{deep: &deepHold{roots: slices.Clone(roots), origin: origin[0]}}
	if err := (&rehold{joining: b}).run(); err != nil {
		return nil, err
	}
	return b, nil
}

// isOpaque is for the types that a deep buffer does not look into, and that the host may change at any time.
func isOpaque(t reflect.Type) bool { return isOwnType(t) || t.PkgPath() == "sync" }

func slicesIn(s *deep.Structure) (roots []any) {
	for _, o := range s.Objects {
		if o.Class() == deep.Data {
			roots = append(roots, unsafe.Slice((*byte)(o.Ptr), o.Bytes()))
		}
	}
	return roots
}

// images lists those of the live structures. It is replaced under mu.
var images atomic.Pointer[deep.Images]

func init() {
	images.Store(new(deep.Images))
	abi.HeldTable = func(m unsafe.Pointer) unsafe.Pointer { return currentImages().TableOf(m) }
}

func currentImages() deep.Images { return *images.Load() }

// relocated returns the addresses by which blocks and turns know some of the user's memory.
func relocated(s capture.Span) extent { return extentOf(capture.Relocated(currentImages(), s)) }

// mayBeStale reports whether the host must not read some memory for a kernel.
func mayBeStale(p unsafe.Pointer, bytes int64) bool {
	im, place := currentImages().Find(p, bytes)
	return im != nil && im.MayBeStale(place, bytes) || isHeld(p, bytes)
}

// lendDeep is [Buffer.lend] for a deep buffer. Unless only lists just slices of data, it concerns all.
func (b *Buffer) lendDeep(f func(), only []any, write bool) (err error) {
	isWhole := len(only) == 0 || slices.ContainsFunc(only, func(part any) bool {
		t := reflect.TypeOf(part)
		return t != nil && (t.Kind() != reflect.Slice || !pointerFree(t.Elem()))
	})
	v, s, err := b.visitDeep(only, isWhole, write)
	if err != nil {
		return err
	}
	defer v.end()
	if err := v.bringHome(); err != nil {
		return err
	}
	if isWhole {
		s.check()
	}
	err = v.lend(write)
	if keepsStructure := !write || !isWhole; keepsStructure {
		if err == nil {
			f()
		}
		return err
	}
	if err != nil { // what the host changed outside Update counts from now on
		v.end()
		return errors.Join(err, (&rehold{own: s}).runOrLetGo())
	}
	s.Changing.Lock()
	defer s.Changing.Unlock()
	defer func() { err = (&rehold{own: s, lent: v}).runOrLetGo() }()
	f()
	return nil
}

// visitDeep starts a visit of the buffer's structure, which may be replaced while it waits.
func (b *Buffer) visitDeep(only []any, isWhole, write bool) (*visit, *structure, error) {
	for {
		s := b.deep.structure.Load()
		if s == nil {
			return nil, nil, errBufferClosed
		}
		extents, err := s.parts(only, isWhole)
		if err != nil {
			return nil, nil, err
		}
		v := &visit{turn: turn{buffer: b}}
		if err = v.start(endless, extents, write); err == nil && b.deep.structure.Load() == s {
			return v, s, nil
		}
		v.end()
		if err != nil {
			return nil, nil, err
		}
	}
}

func (s *structure) parts(only []any, isWhole bool) (parts []extent, err error) {
	for _, part := range only {
		if part == nil {
			return nil, errors.New("sickle: View or Update: a part that was listed is nil")
		}
		v := reflect.ValueOf(part)
		if v.Kind() != reflect.Slice && v.Kind() != reflect.Pointer || v.IsNil() {
			continue
		}
		span := capture.Span{Ptr: v.UnsafePointer(), Bytes: int64(v.Type().Elem().Size())}
		if v.Kind() == reflect.Slice {
			span.Bytes *= int64(v.Len())
		}
		e := extentOf(capture.Relocated(deep.Images{s.Image}, span))
		if s.entry.contains(e) || s.shared.extents.contains(e) {
			parts = append(parts, e)
		} else if span.Bytes > 0 {
			return nil, fmt.Errorf("sickle: View or Update: the buffer does not hold a %v (%v) that was listed",
				v.Type(), e)
		}
	}
	if isWhole {
		return append(slices.Clone(s.shared.extents), s.entry.extent), nil
	}
	return merge(slices.DeleteFunc(parts, func(e extent) bool { return e.bytes() == 0 })), nil
}

// check marks the block if the host has changed the structure. A guard sees that only while a device has a copy.
func (s *structure) check() {
	if err := s.Check(); err != nil {
		mu.Lock()
		defer mu.Unlock()
		s.entry.block.mark(mark{extent: s.entry.extent,
			err: fmt.Errorf("sickle: %w; NewDeepBuffer made it at %s", err, s.entry.block.madeAt())})
	}
}

// releaseDeep is [Buffer.release] for a deep buffer.
func (b *Buffer) releaseDeep(writeBack bool) error {
	r := &rehold{leaving: b, discards: !writeBack}
	if err := r.run(); err != nil || !writeBack {
		return err
	}
	return cmp.Or(r.failure, r.sharedFailure)
}

// pack copies a part of the image to staging memory, for a device that has its first byte at base.
func (s *structure) pack(staging unsafe.Pointer, part extent, d *Device, base uint64) {
	s.Pack(bytesAt(staging, part.bytes()), part.lo, base, func(p uintptr) uint64 {
		if !s.shared.extents.contains(extent{p, p + 1}) {
			return uint64(p)
		}
		mu.Lock()
		defer mu.Unlock()
		return registry.Load().first(extent{p, p + 1}).block.address(d, p)
	})
}

func inDeepBuffer[T any](s []T) bool {
	return spanOf(s).Bytes > 0 && deep.IsAddress(relocated(spanOf(s)).lo)
}

// CheckWritable refuses to let a call store pointers in a deep buffer.
func CheckWritable[T any](call string, s []T) error {
	if inDeepBuffer(s) && HasPointers(reflect.TypeFor[T]()) {
		return fmt.Errorf("%s: a deep buffer holds the %T, whose pointers only its Update may change", call, s)
	}
	return nil
}

// ReadOnHost calls read once the host has what kernels have written of s, which may be in a deep buffer.
func ReadOnHost[T any](ctx context.Context, q *Queue, s []T, read func()) error {
	if !inDeepBuffer(s) {
		read()
		return nil
	}
	o, err := q.beginUnless(ctx)
	if err != nil {
		return err
	}
	defer o.end()
	return o.readOnHost(spanOf(s), read)
}

func (o *operation) readOnHost(s capture.Span, read func()) error {
	if err := o.use(capture.Region{Span: s, Read: true}); err != nil {
		return err
	}
	o.writesOrdinary = true
	return o.doOnHost(read)
}
