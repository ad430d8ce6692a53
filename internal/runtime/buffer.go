package runtime

import (
	"errors"
	"fmt"
	"maps"
	goruntime "runtime"
	"slices"

	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/deep"
)

// Buffer is a hold on some entries of the registry, or on parts of them.
type Buffer struct {
	extents set
	deep    *deepHold // nil unless it is a deep buffer
	closed  bool      // guarded by mu
}

var errBufferClosed = errors.New("sickle: the buffer is closed")

// NewBuffer holds the slices that the roots reach. It notes its caller's caller.
func NewBuffer(roots []any) (*Buffer, error) {
	spans, err := slicesOf(roots)
	if err != nil {
		return nil, fmt.Errorf("sickle: NewBuffer: %w", err)
	}
	// Calls in progress have already decided what kind of memory this is.
	t := &turn{writes: make(set, 0, len(spans)), passesLent: true}
	for _, s := range spans {
		t.add(extentOf(s), true)
	}
	// What a deep buffer holds must first get blocks that can be shared. Taking the turn cannot fail,
	// since it passes those that are lent.
	isInImage := func(im *deep.Image) bool { return holdsAny(im, t.writes) }
	for t.take(); slices.ContainsFunc(currentImages(), isInImage); t.take() {
		t.end()
		if err := (&rehold{wanted: t.writes}).run(); err != nil {
			return nil, err
		}
	}
	defer t.end()

	var origin [1]uintptr
	goruntime.Callers(3, origin[:])
	b := new(Buffer)
	if err := b.hold(spans, origin[0]); err != nil {
		return nil, err
	}
	ordinaryChanges.Add(1)
	return b, nil
}

// hold registers the spans that are new, and shares the rest.
func (b *Buffer) hold(spans []capture.Span, origin uintptr) error {
	mu.Lock()
	defer mu.Unlock()
	held := cursor{index: registry.Load()}
	for _, s := range spans {
		switch e, found := extentOf(s), held.first(extentOf(s)); {
		case found == nil:
		case found.block.alloc != nil:
			return fmt.Errorf("sickle: NewBuffer: a slice (%v) is memory from Alloc, which no buffer can hold", e)
		case !found.takes(e):
			return straddles(e, found)
		}
	}
	held = cursor{index: held.index}
	joins := len(spans) >= fewestRows
	var made []*entry
	for len(spans) > 0 {
		if found := held.first(extentOf(spans[0])); found != nil {
			found.count(extentOf(spans[0]), 1)
			b.extents, spans = append(b.extents, extentOf(spans[0])), spans[1:]
			continue
		}
		n := 1
		for ; joins && n < len(spans); n++ {
			if !continuesRun(spans[n-1], spans[n]) || held.first(extentOf(spans[n])) != nil {
				break
			}
		}
		entries := newBlock(spans[:n], origin)
		made, b.extents = slices.Grow(made, len(entries)), slices.Grow(b.extents, len(entries))
		for i := range entries {
			made, b.extents = append(made, &entries[i]), append(b.extents, entries[i].extent)
		}
		spans = spans[n:]
	}
	register(made, nil)
	return nil
}

// A launch costs something for each block that it uses, so a buffer of many
// small slices, such as a matrix's rows, has a block for each run of them.
const (
	fewestRows = 32
	widestRow  = 1 << 20
	// widestRowGap takes no more of a device's memory than a block of its own would.
	// It is under a page, so a gap can be read.
	widestRowGap = alignment
)

func gapBetween(before, s capture.Span) uintptr { return extentOf(s).lo - extentOf(before).hi }

func continuesRun(before, s capture.Span) bool {
	return gapBetween(before, s) <= widestRowGap && max(before.Bytes, s.Bytes) <= widestRow
}

// newBlock returns the entries of a block of slices, which one buffer holds.
func newBlock(rows []capture.Span, origin uintptr) []entry {
	all := extentOf(rows[0]).hull(extentOf(rows[len(rows)-1]))
	b := &block{extent: all, ptr: rows[0].Ptr, refs: 1, onHost: set{all}, origin: origin}
	for i := 1; i < len(rows); i++ {
		if gapBetween(rows[i-1], rows[i]) > 0 {
			b.refs++
		}
	}
	if len(rows) > 1 {
		b.rows, b.hasGaps = slices.Clone(rows), b.refs > 1
	}
	entries := append(make([]entry, 0, b.refs), entry{extent: extentOf(rows[0]), block: b, whole: 1})
	for i := 1; i < len(rows); i++ {
		if gap := gapBetween(rows[i-1], rows[i]); gap > 0 {
			entries = append(entries, entry{extent: extentOf(rows[i]), block: b, whole: 1, gap: uint16(gap)})
			continue
		}
		last := &entries[len(entries)-1]
		last.hi, last.severalRows = extentOf(rows[i]).hi, true
	}
	return entries
}

// count changes the number of buffers that hold a part of the entry.
func (e *entry) count(part extent, change int) {
	if part == e.extent {
		e.whole += int32(change)
		return
	}
	if e.parts == nil {
		e.parts = map[extent]int{}
	}
	if e.parts[part] += change; e.parts[part] == 0 {
		delete(e.parts, part)
	}
}

// heldParts returns the parts that buffers hold.
func (e *entry) heldParts() set {
	if len(e.parts) == 0 {
		return nil
	}
	return merge(slices.Collect(maps.Keys(e.parts)))
}

// remains returns entries for the parts that are still held.
func (e *entry) remains() []*entry {
	extents := e.heldParts()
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
	if b.deep != nil {
		return b.lendDeep(f, only, write)
	}
	extents, err := b.parts(only)
	if err != nil {
		return err
	}
	v := &visit{turn: turn{buffer: b}}
	defer v.end()
	if err := v.start(endless, extents, write); err != nil {
		return err
	}
	if b.isClosed() {
		return errBufferClosed
	}
	if err := v.bringHome(); err != nil {
		return err
	}
	if err := v.lend(write); err != nil {
		return err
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
			return nil, fmt.Errorf("sickle: View or Update: the buffer does not hold a slice (%v) that was listed",
				extents[i])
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
	if b.deep != nil {
		return b.releaseDeep(writeBack)
	}
	// What another buffer has lent is on the host already, and stays held.
	v := &visit{turn: turn{buffer: b, passesLent: true}}
	defer v.end()
	if err := v.start(endless, b.extents, true); err != nil || b.isClosed() {
		return err
	}
	if writeBack {
		v.narrow(b.heldAlone())
		if err := v.bringHome(); err != nil {
			return err
		}
	} else {
		withBlocks(b.heldAlone(), restore)
	}
	var unused garbage
	mu.Lock()
	if writeBack {
		err = firstMark(v.accesses)
	}
	if !b.closed {
		b.closed = true
		b.unhold(&unused)
	}
	mu.Unlock()
	ordinaryChanges.Add(1)
	unused.free()
	return err
}

// recount changes the buffer's share of its entries, and returns those that no buffer then holds whole. mu is held.
func (b *Buffer) recount(change int) (loose []*entry) {
	held := cursor{index: registry.Load()}
	for _, e := range b.extents {
		found := held.first(e)
		found.count(e, change)
		if found.whole > 0 || len(loose) > 0 && loose[len(loose)-1] == found {
			continue
		}
		if loose == nil {
			loose = make([]*entry, 0, len(b.extents))
		}
		loose = append(loose, found)
	}
	return loose
}

// heldAlone returns what becomes ordinary memory when the buffer is released, as writes.
func (b *Buffer) heldAlone() (alone []access) {
	mu.Lock()
	defer mu.Unlock()
	for _, found := range b.recount(-1) {
		if len(found.parts) == 0 {
			alone = appendAccess(alone, found, found.extent, true, true)
			continue
		}
		for _, e := range found.heldParts().missing(found.extent) {
			alone = appendAccess(alone, found, e, true, true)
		}
	}
	b.recount(1)
	return alone
}

func (b *Buffer) unhold(unused *garbage) {
	var added []*entry
	removed := b.recount(-1)
	for _, e := range removed {
		remains := e.remains()
		added = append(added, remains...)
		e.block.refs += len(remains)
		e.block.unref(unused)
	}
	register(added, removed)
}
