package runtime

// runOnDevice submits a prepared operation whose ordinary memory has its place. work,
// which may be nil, puts its commands in the stream. The call waits for them if wait is
// set, or if they write ordinary memory.
func (o *operation) runOnDevice(wait bool, work func(seq uint64) error) error {
	q, s := o.queue, &o.ordinary
	if err := s.sendAhead(o); err != nil {
		return err
	}
	for _, p := range o.follows {
		if !p.retired() {
			p.fence()
		}
	}
	wait = wait || o.writesOrdinary

	seq, err := q.reserve(o.ctx)
	if err != nil {
		return err
	}
	// A deferred launch's ordinary memory has a place of its own, and so may go ahead of the batch.
	if !o.deferred || len(o.follows) > 0 {
		q.flush()
	}
	err = o.follow()
	if err == nil {
		err = s.sendInline(o)
	}
	if err == nil && work != nil {
		err = work(seq)
	}
	if err == nil {
		err = s.receiveInline(o)
	}
	// Even a failure is logged, since what came before it uses memory.
	if err != nil {
		wait, o.deferred = true, false
	}
	o.commit(seq, err, wait)
	q.submit.Unlock()
	o.settle() // while the device works

	p := point{q, seq}
	if !wait {
		q.device.willRelease(p, s.bytes)
		return nil
	}
	if err := o.await(p); err != nil {
		return err
	}
	return s.receive(o)
}

// await returns the result of the operation's command. If its context ends first, the command
// fails with that error and is left to end by itself, which a kernel does once it has been stopped.
func (o *operation) await(p point) error {
	hasOutput := o.kernel != nil && (o.kernel.Prints || o.kernel.FrameBytes > 0) // it is read or freed next
	if o.ctx == nil || hasOutput {
		p.await()
		return o.result
	}
	err := points{p}.awaitUnless(o.ctx)
	mu.Lock()
	defer mu.Unlock()
	if p.retired() {
		return o.result
	}
	c := &p.queue.commands[p.seq%logSlots]
	c.result, c.err, c.unheard = nil, err, true
	o.ordinary.handOver(&c.chunks)
	return err
}

// follow makes the stream wait for other queues' commands. q.submit is held.
func (o *operation) follow() error {
	q := o.queue
	for _, p := range o.follows {
		if q.behind.cover(p) {
			continue
		}
		f := p.holdFence()
		if f == nil {
			continue
		}
		err := q.device.err()
		if f.event != nil {
			err = q.stream.After(f.event)
		}
		f.unref()
		if err != nil {
			return q.device.Failed("order queues", err)
		}
		p.seq = f.seq
		q.behind.add(p)
		mu.Lock()
		q.follows.add(p)
		mu.Unlock()
	}
	return nil
}

// commit enters the operation in the log. q.submit is held.
func (o *operation) commit(seq uint64, err error, wait bool) {
	q := o.queue
	c := &q.commands[seq%logSlots]
	mu.Lock()
	c.err, c.effects = err, o.effects
	if o.kernel != nil && o.started {
		c.isLaunch = true
		c.report.describe(o)
	}
	if err == nil || o.started {
		for i := range o.accesses {
			a := &o.accesses[i]
			a.block.refs++
			a.used(point{q, seq})
			o.noteUse(a)
		}
		c.accesses = append(c.accesses, o.accesses...)
	}
	q.submitted = seq
	if wait {
		c.result = &o.result
	} else {
		if !o.awaited {
			c.period = q.period
		}
		o.ordinary.handOver(&c.chunks)
		if !o.unsettled {
			o.turn.endLocked()
		}
	}
	mu.Unlock()
	needsOwnEvent := wait || q.device.info.FindsFaults || o.timing != nil
	if o.deferred {
		o.deferLaunch(seq)
	} else if needsOwnEvent || seq-q.fenced >= fenceEvery {
		q.recordFence(o.timing, o.disarm)
	}
}

// noteUse records where a logged access leaves a buffer's data. mu is held.
func (o *operation) noteUse(a *access) {
	q, b := o.queue, a.block
	switch {
	case b.alloc != nil:
	case q.device.info.InPlace:
		if a.write {
			b.written(a.extent, nil)
		}
	default:
		b.deviceUses++
		if a.write {
			o.unsettled = o.unsettled || b.onHost.overlaps(a.extent)
			a.undefined = o.deferred && !a.read && !b.replicaOn(q.device).valid.contains(a.extent)
			b.written(a.extent, q)
		}
	}
}
