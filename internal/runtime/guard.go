package runtime

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	goruntime "runtime"
	"sync"
	"sync/atomic"
)

// A guard finds host writes to a buffer outside Update, which a device's copy would lose.
//
// It keeps checksums of the host's bytes for as long as a device has them too. A
// checksum alone would miss a write of what a stale byte holds already, so stale
// bytes are poisoned as well. Poison is an exclusive or with a key, and so can be
// lifted from a result that never comes back.
//
// The checksum is a plain CRC, which is linear. Bytes join and leave a page's sum in
// any pieces and in any order, mostly while a transfer has them in the cache, and the
// difference that a stray write makes stays in the sum until [inspect] finds it.
//
// Only the goroutine that has locked the block, and its helpers, use a guard.
type guard struct {
	extents [unguarded]set
	pages   []guardPage
	serial  uint32
	// deviceUses is the block's, when it was last locked.
	deviceUses uint32
}

// protection is the state of a byte of a buffer on the host.
type protection uint8

const (
	sealed    protection = iota // a device has a copy
	poisoned                    // only a device has its value
	unguarded                   // only the host has it, so a write takes effect
)

// A page is what one checksum covers. It fits a core's first cache.
const pageBytes = 16 << 10

type guardPage struct {
	sums [unguarded]atomic.Uint32
	// inspectedAt is guard.deviceUses when its sealed bytes were last found intact.
	// Until a device uses them again, no write to them has been lost.
	inspectedAt uint32
}

var guardSerials atomic.Uint32

func newGuard(b *block) *guard {
	pages := (b.bytes() + pageBytes - 1) / pageBytes
	return &guard{pages: make([]guardPage, pages), serial: guardSerials.Add(uint32(pages)) - uint32(pages)}
}

// page returns the addresses of a page.
func (b *block) page(i int) extent {
	lo := b.lo + uintptr(i)*pageBytes
	return extent{lo, min(lo+pageBytes, b.hi)}
}

// pagesOf returns the numbers of the pages that e overlaps.
func (b *block) pagesOf(e extent) (first, end int) {
	return int((e.lo - b.lo) / pageBytes), int((e.hi-1-b.lo)/pageBytes) + 1
}

// Pages have different keys, or a copy from one stale slice to another that was equal would change nothing.
const poisonKeys, poisonKeyStep = 1021, 16

// poisonPad holds the keys, which overlap. Zeroes become large negative numbers of any type.
var poisonPad = sync.OnceValue(func() []byte {
	pad, random := make([]byte, pageBytes+poisonKeys*poisonKeyStep), rand.NewPCG(0, 0)
	for i := range pad {
		pad[i] = byte(random.Uint64()) | 0xc0
	}
	return pad
})

// flip poisons a part of a page, or lifts the poison.
func (b *block) flip(page int, e extent, poisons bool) {
	key := poisonPad()[(b.guard.serial+uint32(page))%poisonKeys*poisonKeyStep:]
	if b.structure != nil {
		b.structure.Flip(e.lo, e.hi, key[e.lo-b.page(page).lo:], poisons)
		return
	}
	for at, data := range b.runs(e) {
		subtle.XORBytes(data, data, key[at-b.page(page).lo:])
	}
}

var zeroes [pageBytes]byte

// checksum is the CRC of a page in which all but some parts is zero.
func (b *block) checksum(page int, parts ...extent) uint32 {
	if len(parts) == 0 {
		return 0
	}
	sum, at := ^uint32(0), parts[0].lo // Update inverts the sum before and after
	for _, e := range parts {
		for start, data := range b.runs(e) {
			sum = crc32.Update(sum, crc32.IEEETable, zeroes[:start-at])
			sum = crc32.Update(sum, crc32.IEEETable, data)
			at = start + uintptr(len(data))
		}
	}
	return ^crc32.Update(sum, crc32.IEEETable, zeroes[:b.page(page).hi-at])
}

// toggle adds a part of a page to the sum of a protection, or takes it out.
func (b *block) toggle(page int, e extent, p protection) {
	if p == unguarded {
		return
	}
	sum, change := &b.guard.pages[page].sums[p], b.checksum(page, e)
	for old := sum.Load(); !sum.CompareAndSwap(old, old^change); {
		old = sum.Load()
	}
}

// A transition changes the protection of a part of a block.
type transition struct {
	extent
	block    *block
	from, to protection
}

// applyTo does the transition's work on one page.
func (t *transition) applyTo(page int) {
	b := t.block
	e, state := t.clip(b.page(page)), &b.guard.pages[page]
	isIntact := t.from == sealed && state.inspectedAt == b.guard.deviceUses
	if isIntact && t.to == unguarded && e == b.page(page) {
		state.sums[sealed].Store(0)
		return
	}
	b.toggle(page, e, t.from)
	if t.from == poisoned || t.to == poisoned {
		b.flip(page, e, t.to == poisoned)
	}
	b.toggle(page, e, t.to)
}

// note records that a transition's work is done.
func (t *transition) note() {
	g := t.block.guard
	if t.from != unguarded {
		g.extents[t.from].remove(t.extent)
	}
	if t.to != unguarded {
		g.extents[t.to].add(t.extent)
	}
}

// transitions appends what it takes to give all of e a protection.
func (b *block) transitions(all []transition, e extent, to protection) []transition {
	g := b.guard
	add := func(from protection, parts []extent) {
		for i := 0; from != to && i < len(parts); i++ {
			all = append(all, transition{parts[i], b, from, to})
		}
	}
	add(sealed, g.extents[sealed].within(e))
	for _, rest := range g.extents[sealed].missing(e) {
		add(poisoned, g.extents[poisoned].within(rest))
		add(unguarded, g.extents[poisoned].missing(rest))
	}
	return all
}

// protect gives the accessed parts of locked blocks the protection that want
// appends transitions for. want is called under mu.
func protect(accesses []access, want func(all []transition, a access) []transition) {
	var all []transition
	mu.Lock()
	for _, a := range accesses {
		if a.block.guard == nil {
			continue
		}
		planned := len(all)
		all = want(all, a)
		for i := planned; i < len(all); i++ {
			all[i].note() // at once, since accesses may overlap
		}
	}
	mu.Unlock()

	var tasks []pageTask
	for i, t := range all {
		for page, end := t.block.pagesOf(t.extent); page < end; page++ {
			tasks = append(tasks, pageTask{t.block, page, i})
		}
	}
	runPageTasks(tasks, func(task pageTask) { all[task.index].applyTo(task.page) })
}

// settle makes the protection of locked blocks follow from where their data is valid.
func settle(accesses []access) {
	protect(accesses, func(all []transition, a access) []transition {
		b := a.block
		for _, stale := range b.onHost.missing(a.extent) {
			all = b.transitions(all, stale, poisoned)
		}
		for _, current := range b.onHost.within(a.extent) {
			onDevices := b.onDevices(current)
			for _, e := range onDevices {
				all = b.transitions(all, e, sealed)
			}
			for _, e := range onDevices.missing(current) {
				all = b.transitions(all, e, unguarded)
			}
		}
		return all
	})
}

// unguard lets the host write what the accesses write of locked blocks.
func unguard(accesses []access) { protectWrites(accesses, unguarded) }

// poison anticipates a device's writes to locked blocks.
func poison(accesses []access) { protectWrites(accesses, poisoned) }

func protectWrites(accesses []access, to protection) {
	protect(accesses, func(all []transition, a access) []transition {
		if !a.write {
			return all
		}
		return a.block.transitions(all, a.extent, to)
	})
}

// inspect checks the bytes with one protection, in the pages of locked blocks that the
// accesses overlap. It marks the pages that the host has written, and returns them.
func inspect(accesses []access, p protection) (strays []access) {
	var tasks []pageTask
	listed := map[*guardPage]bool{} // of those that accesses may share
	for _, a := range accesses {
		b, g := a.block, a.block.guard
		if g == nil {
			continue
		}
		for page, end := b.pagesOf(a.extent); page < end; page++ {
			state := &g.pages[page]
			if p == sealed {
				if state.inspectedAt == g.deviceUses {
					continue
				}
				state.inspectedAt = g.deviceUses
			}
			if state.sums[p].Load() == 0 && !g.extents[p].overlaps(b.page(page)) || listed[state] {
				continue
			}
			if !a.contains(b.page(page)) {
				listed[state] = true
			}
			tasks = append(tasks, pageTask{block: b, page: page})
		}
	}
	runPageTasks(tasks, func(task pageTask) {
		b, page := task.block, task.block.page(task.page)
		sum := b.checksum(task.page, b.guard.extents[p].within(page)...)
		if b.guard.pages[task.page].sums[p].Swap(sum) != sum {
			mu.Lock()
			defer mu.Unlock()
			strays = append(strays, access{extent: page, block: b})
		}
	})
	markStrays(strays)
	return strays
}

// markStrays gives each block one error, for all that lies between its first and last stray write.
func markStrays(strays []access) {
	if len(strays) == 0 {
		return
	}
	hulls := map[*block]extent{}
	for _, a := range strays {
		hulls[a.block] = cmp.Or(hulls[a.block], a.extent).hull(a.extent)
	}
	mu.Lock()
	defer mu.Unlock()
	for b, e := range hulls {
		where := fmt.Sprintf("within bytes %d to %d of the %d that NewBuffer took", e.lo-b.lo, e.hi-b.lo, b.bytes())
		if b.structure != nil {
			where = "in what NewDeepBuffer took"
		}
		b.mark(mark{extent: e,
			err: fmt.Errorf("sickle: the host wrote a buffer outside Update, %s at %s", where, b.madeAt())})
	}
}

// pageTask is work on one page.
type pageTask struct {
	block *block
	page  int
	index int // for the caller's use
}

// runPageTasks shares tasks among the cores. A page that the user has unmapped is marked.
func runPageTasks(tasks []pageTask, do func(pageTask)) {
	const share, sharesPerWorker = 16, 4
	var taken atomic.Int64
	work := func() {
		for {
			first := int(taken.Add(share)) - share
			if first >= len(tasks) {
				return
			}
			for _, task := range tasks[first:min(first+share, len(tasks))] {
				if err := touch(func() { do(task) }); err != nil {
					mu.Lock()
					task.block.mark(mark{extent: task.block.extent, err: err})
					mu.Unlock()
				}
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(goruntime.GOMAXPROCS(0), len(tasks)/(share*sharesPerWorker)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
