package runtime

import (
	"errors"
	"fmt"
	"maps"
	goruntime "runtime"
	"slices"

	"github.com/sickle/sickle/internal/jit"
)

// Buffer is a hold on some entries of the registry, or on parts of them.
type Buffer struct {
	extents set
	closed  bool // guarded by mu
}

var errBufferClosed = errors.New("sickle: the buffer is closed")

// NewBuffer holds the slices that the roots reach. It notes its caller's caller.
func NewBuffer(roots []any) (*Buffer, error) {
	spans, err := slicesOf(roots)
	if err != nil {
		return nil, fmt.Errorf("sickle: NewBuffer: %w", err)
	}
	// Calls in progress have already decided what kind of memory this is.
	t := &turn{passesLent: true}
	for _, s := range spans {
		t.add(extentOf(s), true)
	}
	t.take() // only a lent turn could fail it
	defer t.end()

	var origin [1]uintptr
	goruntime.Callers(3, origin[:])
	b := new(Buffer)
	made, checked, err := b.hold(spans, origin[0])
	if err != nil {
		return nil, err
	}
	ordinaryChanges.Add(1)
	for i := 0; checked && i < len(made); i++ {
		made[i].block.startShadow()
	}
	return b, nil
}

// hold registers the spans that are new, and shares the rest.
func (b *Buffer) hold(spans []jit.Span, origin uintptr) (made []*entry, checked bool, err error) {
	mu.Lock()
	defer mu.Unlock()
	index := registry.Load()
	for _, s := range spans {
		switch e, found := extentOf(s), index.first(extentOf(s)); {
		case found == nil:
		case found.block.alloc != nil:
			return nil, false, fmt.Errorf("sickle: NewBuffer: a slice (%v) is memory from Alloc, which no buffer can hold", e)
		case !found.takes(e):
			return nil, false, straddles(e, found)
		}
	}
	joins := len(spans) >= fewestRows
	for len(spans) > 0 {
		e, n := extentOf(spans[0]), 1
		found := index.first(e)
		if found == nil {
			for joins && n < len(spans) && continuesRun(spans[n-1], spans[n]) && index.first(extentOf(spans[n])) == nil {
				n++
			}
			found = newEntry(spans[:n], origin)
			made, e = append(made, found), found.extent
		}
		found.count(e, 1)
		b.extents, spans = append(b.extents, e), spans[n:]
	}
	register(made, nil)
	return made, checkingQueues > 0, nil
}

// A launch costs something for each block that it uses, so a buffer of many
// small slices, such as a matrix's rows, has a block for each run of them.
const (
	fewestRows = 32
	widestRow  = 1 << 20
)

func continuesRun(before, s jit.Span) bool {
	return extentOf(before).hi == extentOf(s).lo && max(before.Bytes, s.Bytes) <= widestRow
}

// newEntry makes a block of slices that follow one another with no gap.
func newEntry(run []jit.Span, origin uintptr) *entry {
	all := extentOf(run[0]).hull(extentOf(run[len(run)-1]))
	e := &entry{extent: all, block: &block{extent: all, ptr: run[0].Ptr, refs: 1, onHost: set{all}, origin: origin}}
	if len(run) > 1 {
		e.block.rows, e.rows = slices.Clone(run), make(set, len(run))
		for i, s := range run {
			e.rows[i] = extentOf(s)
		}
	}
	return e
}

// count changes the number of buffers that hold a part of the entry.
func (e *entry) count(part extent, change int) {
	if part == e.extent {
		e.whole += change
		return
	}
	if e.parts == nil {
		e.parts = map[extent]int{}
	}
	if e.parts[part] += change; e.parts[part] == 0 {
		delete(e.parts, part)
	}
}

// remains returns entries for the parts that are still held.
func (e *entry) remains() []*entry {
	extents := set(merge(slices.Collect(maps.Keys(e.parts))))
	remains := make([]*entry, len(extents))
	for i := range remains {
		remains[i] = &entry{extent: extents[i], block: e.block}
	}
	for part, n := range e.parts {
		remains[extents.after(part.lo)].count(part, n)
	}
	return remains
}

// View lets f read the buffer, or the listed parts of it.
func (b *Buffer) View(f func(), only []any) error { return b.lend(f, only, false) }

// Update lets f read and write the buffer, or the listed parts of it.
func (b *Buffer) Update(f func(), only []any) error { return b.lend(f, only, true) }

func (b *Buffer) lend(f func(), only []any, write bool) error {
	if b.isClosed() {
		return errBufferClosed
	}
	if f == nil {
		return errors.New("sickle: View or Update of a nil func")
	}
	extents, err := b.parts(only)
	if err != nil {
		return err
	}
	v := &visit{turn: turn{buffer: b}}
	defer v.end()
	if err := v.start(extents, write); err != nil {
		return err
	}
	if b.isClosed() {
		return errBufferClosed
	}
	if _, err := fetch(v.accesses, nil); err != nil {
		return err
	}
	if err := v.lend(write); err != nil {
		return err
	}
	if write {
		defer refreshShadows(v.accesses)
	}
	f()
	return nil
}

func (b *Buffer) isClosed() bool {
	mu.Lock()
	defer mu.Unlock()
	return b == nil || b.closed
}

func (b *Buffer) parts(only []any) ([]extent, error) {
	if len(only) == 0 {
		return b.extents, nil
	}
	spans, err := slicesOf(only)
	if err != nil {
		return nil, fmt.Errorf("sickle: View or Update: %w", err)
	}
	extents := make([]extent, len(spans))
	for i, s := range spans {
		if extents[i] = extentOf(s); !b.extents.contains(extents[i]) {
			return nil, fmt.Errorf("sickle: View or Update: the buffer does not hold a slice (%v) that was listed", extents[i])
		}
	}
	return extents, nil
}

// Close writes the buffer back and releases it. If the copy fails on a device
// that still works, the buffer stays open, so that nothing is lost.
func (b *Buffer) Close() error { return b.release(true) }

// Discard releases the buffer.
func (b *Buffer) Discard() error { return b.release(false) }

func (b *Buffer) release(writeBack bool) (err error) {
	if b.isClosed() {
		return nil
	}
	// What another buffer has lent is on the host already, and stays held.
	v := &visit{turn: turn{buffer: b, passesLent: true}}
	defer v.end()
	if err := v.start(b.extents, true); err != nil || b.isClosed() {
		return err
	}
	if writeBack {
		v.leaveLent()
		if _, err := fetch(v.accesses, nil); err != nil {
			return err
		}
	}
	var garbage []chunk
	mu.Lock()
	if writeBack {
		err = v.failure()
	}
	if !b.closed {
		b.closed = true
		b.unhold(&garbage)
	}
	mu.Unlock()
	freeAll(garbage)
	return err
}

func (b *Buffer) unhold(garbage *[]chunk) {
	var removed, added []*entry
	index := registry.Load()
	for _, e := range b.extents {
		found := index.first(e)
		if found.count(e, -1); found.whole == 0 && (len(removed) == 0 || removed[len(removed)-1] != found) {
			removed = append(removed, found)
		}
	}
	for _, e := range removed {
		remains := e.remains()
		added = append(added, remains...)
		e.block.refs += len(remains)
		e.block.unref(garbage)
	}
	register(added, removed)
}
