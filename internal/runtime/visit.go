package runtime

import (
	"context"
	"slices"
)

// visit is the host's use of a buffer's memory.
type visit struct {
	turn
	accesses []access
}

// start takes the turn on some extents, and waits for the commands that conflict with it.
func (v *visit) start(ctx context.Context, extents set, write bool) error {
	if write {
		v.writes = extents
	} else {
		v.reads = extents
	}
	if err := v.takeUnless(ctx); err != nil {
		return err
	}
	var conflicts points
	mu.Lock()
	held := cursor{index: registry.Load()}
	for _, e := range extents {
		for found := range held.overlapping(e) {
			v.accesses = appendAccess(v.accesses, found, found.clip(e), true, write)
		}
	}
	for _, a := range v.accesses {
		a.conflicts(&conflicts, nil)
	}
	mu.Unlock()
	return conflicts.awaitUnless(ctx)
}

// narrow makes the visit write only some accesses, and read the rest but for what the user's code has.
func (v *visit) narrow(written []access) {
	mu.Lock()
	defer mu.Unlock()
	lent, all := lentMemory(), v.accesses
	v.accesses = written
	for _, a := range all {
		a.write = false
		for _, a.extent = range lent.missing(a.extent) {
			v.accesses = append(v.accesses, a)
		}
	}
}

// bringHome gives the host the data, and marks what it has written outside Update.
func (v *visit) bringHome() (err error) {
	mu.Lock()
	isGuarded := slices.ContainsFunc(v.accesses, func(a access) bool { return a.block.guard != nil })
	mu.Unlock()
	if !isGuarded {
		return nil
	}
	withBlocks(v.accesses, func(accesses []access) {
		stale := lacking(accesses, nil)
		moving, resting := splitByBlocks(accesses, stale)
		inspect(moving, sealed)
		inspected := inBackground(resting, func(resting []access) { inspect(resting, sealed) })
		err = download(endless, stale)
		inspected()
		if err != nil {
			settle(accesses)
			return
		}
		unguard(accesses)
		inspect(accesses, poisoned) // whose sums now lack what has come back
	})
	return err
}

// restore leaves the host what it had of locked blocks before kernels wrote them.
// A page that it has written since is left as it is.
func restore(accesses []access) {
	var kept []transition
	for _, stray := range inspect(accesses, poisoned) {
		for _, a := range accesses {
			if a.block != stray.block || !a.overlaps(stray.extent) {
				continue
			}
			for _, e := range a.block.guard.extents[poisoned].within(a.clip(stray.extent)) {
				kept = append(kept, transition{e, a.block, poisoned, unguarded})
			}
		}
	}
	for _, t := range kept {
		page, _ := t.block.pagesOf(t.extent)
		t.block.toggle(page, t.extent, poisoned)
		t.note()
	}
	// The checksums matter only to other buffers on the same block.
	protect(accesses, func(all []transition, a access) []transition {
		if a.extent == a.block.extent {
			a.block.guard.extents[sealed] = nil
		}
		return a.block.transitions(all, a.extent, unguarded)
	})
}

// lend hands the memory to the user, unless it holds a failure, which a writer clears.
func (v *visit) lend(write bool) error {
	mu.Lock()
	defer mu.Unlock()
	err := firstMark(v.accesses)
	for i := 0; write && i < len(v.accesses); i++ {
		a := v.accesses[i]
		a.block.written(a.extent, nil)
		a.block.unmark(a.extent)
	}
	v.lent = err == nil
	changed.Broadcast()
	return err
}

// bringAllHome readies every buffer for a Go function that might read or write any.
func bringAllHome(ctx context.Context) error {
	if err := deferredInPlace().awaitUnless(ctx); err != nil {
		return err
	}
	var extents []extent
	mu.Lock()
	for b := range awayFromHost {
		extents = append(extents, b.extent)
	}
	mu.Unlock()
	if len(extents) == 0 {
		return nil
	}
	v := &visit{turn: turn{passesLent: true}}
	defer v.end()
	if err := v.start(ctx, merge(extents), true); err != nil {
		return err
	}
	if err := fetch(ctx, v.accesses, nil); err != nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	for _, a := range v.accesses {
		a.block.written(a.extent, nil)
	}
	return nil
}
