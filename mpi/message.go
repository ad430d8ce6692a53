package mpi

import (
	"cmp"
	"fmt"
	goruntime "runtime"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// Nobody stands for a rank that is not there, such as the neighbour beyond the last.
// Nothing is sent to it, and receiving from it leaves the slice as it is.
const Nobody = -1

// Send sends src to a rank, which must call [Receive] or [Exchange]. It may wait for that.
func Send[T any](w *World, q *sickle.Queue, src []T, to int) error {
	return do[T](w, q, "Send", func(c *call) error { return exchange(c, nil, Nobody, src, to) })
}

// Receive fills dst with the next message from a rank, which must have its length.
func Receive[T any](w *World, q *sickle.Queue, dst []T, from int) error {
	return do[T](w, q, "Receive", func(c *call) error { return exchange(c, dst, from, nil, Nobody) })
}

// Exchange does [Receive] and [Send] at once, so that ranks in a ring do not wait for one another. dst and src may overlap.
func Exchange[T any](w *World, q *sickle.Queue, dst []T, from int, src []T, to int) error {
	return do[T](w, q, "Exchange", func(c *call) error { return exchange(c, dst, from, src, to) })
}

// A header goes ahead of the data, so that a rank can tell what is wrong before it takes any.
type header struct {
	element
	length int
	failed bool // no data follows
}

func (h header) bytes() int { return h.length * int(h.element.bytes) }

func (c *call) header(length int) header { return header{c.element, length, c.err != nil} }

// check compares the header of a rank with the one that was expected.
func (h header) check(rank int, want header) error {
	switch {
	case h.failed:
		return fmt.Errorf("the call failed on rank %d", rank)
	case h.element != want.element:
		return fmt.Errorf("the element types disagree: rank %d has %v, not %v", rank, h.element, want.element)
	case h.length != want.length:
		return fmt.Errorf("the lengths disagree: rank %d has %d elements, not %d", rank, h.length, want.length)
	}
	return nil
}

func operandOf[T any](p *T) operand { return onHost(bytesOf(unsafe.Slice(p, 1))) }

// These tags keep a Gather's messages from the user's.
const (
	messageTag = iota
	gatherTag
)

func exchange[T any](c *call, dst []T, from int, src []T, to int) error {
	var in, out operand
	if from != Nobody {
		if err := c.checkRank("from", from); err != nil {
			c.note(err)
			from = Nobody
		}
		in = c.target(bytesOf(dst))
	}
	if to != Nobody {
		if err := c.checkRank("to", to); err != nil {
			c.note(err)
			to = Nobody
		}
		out = c.source(bytesOf(src), in.data)
	}
	own := c.header(len(src))
	err := c.withDevice(func() error {
		var sends transfers
		if to != Nobody {
			c.sending[to].Lock()
			sends.start(c, c.lib.procs.isend, operandOf(&own), to, messageTag)
			if !own.failed {
				sends.start(c, c.lib.procs.isend, out, to, messageTag)
			}
			c.sending[to].Unlock()
		}
		return cmp.Or(c.receiveMessage(in, len(dst), from), sends.wait(c))
	})
	if err == nil && from != Nobody {
		c.deliver(bytesOf(dst), in)
	}
	return err
}

// receiveMessage drops a message that does not fit, so that the next one can be received.
func (c *call) receiveMessage(in operand, length, from int) error {
	if from == Nobody {
		return nil
	}
	c.receiving[from].Lock()
	defer c.receiving[from].Unlock()
	var sent header
	if err := c.receive(operandOf(&sent), from, messageTag); err != nil {
		return err
	}
	mismatch := sent.check(from, c.header(length))
	if mismatch == nil && c.err == nil {
		return c.receive(in, from, messageTag)
	}
	if sent.failed {
		return mismatch
	}
	dropped := make([]byte, min(sent.bytes(), longestPiece))
	for left := sent.bytes(); left > 0; left -= len(dropped) {
		if err := c.receive(onHost(dropped), from, messageTag); err != nil {
			return err
		}
	}
	return mismatch
}

func (c *call) receive(in operand, from, tag int) error {
	var t transfers
	t.start(c, c.lib.procs.irecv, in, from, tag)
	return t.wait(c)
}

// transfers are pieces on their way.
type transfers struct {
	requests []uintptr
	pieces   []operand
	err      error
}

// start takes MPI_Isend or MPI_Irecv.
func (t *transfers) start(c *call, p dynlib.Proc, o operand, rank, tag int) {
	for _, piece := range o.pieces {
		var request uintptr
		if t.err == nil {
			t.err = c.lib.call(p, uintptr(piece.start), uintptr(len(piece.data)), c.lib.handles[typeByte],
				uintptr(rank), uintptr(tag), c.comm, uintptr(unsafe.Pointer(&request)))
		}
		if t.err == nil {
			t.requests, t.pieces = append(t.requests, request), append(t.pieces, piece)
		}
	}
}

func (t *transfers) wait(c *call) error {
	for i := range t.requests {
		t.err = cmp.Or(t.err, c.lib.await(&t.requests[i]))
	}
	goruntime.KeepAlive(t.pieces)
	return t.err
}
