package runtime

// runOnDevice submits a prepared and staged operation. work, which may be nil,
// puts its commands in the stream. The call waits for them if wait is set, or if
// they write ordinary memory.
func (o *operation) runOnDevice(wait bool, work func(seq uint64) error) error {
	q, s := o.queue, &o.staging
	if err := s.sendAhead(o); err != nil {
		return err
	}
	for _, p := range o.follows {
		if !p.retired() {
			p.fence()
		}
	}
	wait = wait || o.writesOrdinary

	seq := q.reserve()
	err := o.follow()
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
	wait = wait || err != nil
	o.commit(seq, err, wait)
	q.submit.Unlock()

	p := point{q, seq}
	if !wait {
		q.device.willRelease(p, s.bytes)
		return nil
	}
	if p.await(); o.result != nil {
		return o.result
	}
	return s.receive(o)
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
	c.err, c.writesOrdinary = err, o.writesOrdinary
	if o.kernel != nil && o.started {
		c.isLaunch, c.mayPanic, c.reporter = true, o.kernel.MayPanic, o.call.Reporter()
	}
	if err == nil || o.started {
		for i := range o.accesses {
			a := &o.accesses[i]
			a.block.refs++
			a.used(point{q, seq})
			if a.write {
				a.block.written(a.extent, q)
			}
		}
		c.accesses = append(c.accesses, o.accesses...)
	}
	q.submitted = seq
	if wait {
		c.result = &o.result
		if o.stoppable {
			c.ctx = o.ctx
		}
	} else {
		if !o.awaited {
			c.period = q.period
		}
		c.chunks = o.staging.handOver()
		o.turn.endLocked()
	}
	mu.Unlock()
	if wait || q.device.info.FindsFaults || o.timing != nil || seq-q.fenced >= fenceEvery {
		q.recordFence(o.timing)
	}
}
