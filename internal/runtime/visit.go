package runtime

// visit is the host's use of a buffer's memory.
type visit struct {
	turn
	accesses []access
}

// start takes the turn on some extents, and waits for the commands that conflict with it.
func (v *visit) start(extents []extent, write bool) error {
	for _, e := range extents {
		v.add(e, write)
	}
	if err := v.take(); err != nil {
		return err
	}
	var conflicts points
	v.accesses = make([]access, 0, len(extents))
	mu.Lock()
	for _, e := range extents {
		for found := range registry.Load().overlapping(e) {
			a := access{extent: found.clip(e), block: found.block, read: true, write: write}
			a.conflicts(&conflicts, nil)
			v.accesses = append(v.accesses, a)
		}
	}
	mu.Unlock()
	conflicts.await()
	return nil
}

// leaveLent drops the memory that the user's code has from the visit.
func (v *visit) leaveLent() {
	mu.Lock()
	defer mu.Unlock()
	lent := lentMemory()
	if lent == nil {
		return
	}
	var rest []access
	for _, a := range v.accesses {
		for _, a.extent = range lent.missing(a.extent) {
			rest = append(rest, a)
		}
	}
	v.accesses = rest
}

// failure returns the error of a failed command that wrote some of the memory. mu is held.
func (v *visit) failure() error {
	for _, a := range v.accesses {
		if err := a.block.failure(a.extent); err != nil {
			return err
		}
	}
	return nil
}

// lend hands the memory to the user, unless it holds a failure, which a writer clears.
func (v *visit) lend(write bool) error {
	mu.Lock()
	defer mu.Unlock()
	err := v.failure()
	for i := 0; write && i < len(v.accesses); i++ {
		if a := v.accesses[i]; err == nil {
			a.block.written(a.extent, nil)
		} else {
			a.block.forgive(a.extent)
		}
	}
	v.lent = err == nil
	changed.Broadcast()
	return err
}

// bringAllHome readies every buffer for a Go function that might read or write any.
func bringAllHome() error {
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
	if err := v.start(merge(extents), true); err != nil {
		return err
	}
	mu.Lock()
	for _, a := range v.accesses {
		for a.block.moving {
			changed.Wait()
		}
		a.block.shadow = nil
	}
	mu.Unlock()
	if _, err := fetch(v.accesses, nil); err != nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	for _, a := range v.accesses {
		a.block.written(a.extent, nil)
	}
	return nil
}
