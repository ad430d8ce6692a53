package mpi

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"reflect"
	goruntime "runtime"
	"unsafe"

	"github.com/sickle/sickle"
)

// A proposal is what a rank is about to do in a collective call. Every rank sees
// all of them before any data moves, so all come to the same verdict. After that all are
// known to be in the call, so the library may block.
type proposal struct {
	header
	call      [32]byte // with its root or its op
	dstLength int
}

func (p proposal) String() string { return string(bytes.TrimRight(p.call[:], "\x00")) }

// agree exchanges proposals, and checks that they are for one call and one type. c.collective is held.
func (c *call) agree(detail string, length, dstLength int) ([]proposal, error) {
	own, all := proposal{header: c.header(length), dstLength: dstLength}, make([]proposal, c.size)
	copy(own.call[:], c.name+" "+detail)
	size, asBytes := unsafe.Sizeof(own), c.lib.handles[typeByte]
	var request uintptr
	err := c.lib.call(c.lib.procs.iallgather, uintptr(unsafe.Pointer(&own)), size, asBytes,
		uintptr(unsafe.Pointer(&all[0])), size, asBytes, c.comm, uintptr(unsafe.Pointer(&request)))
	if err == nil {
		err = c.lib.await(&request)
	}
	goruntime.KeepAlive(&own)
	if err != nil {
		return nil, err
	}
	for rank, p := range all {
		if p.call != own.call {
			return nil, fmt.Errorf("the calls disagree: rank %d is in %v, not %v", rank, p, own)
		}
		if err := p.check(rank, c.header(p.length)); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// agreeOnLength is agree for a call in which all ranks have one length.
func (c *call) agreeOnLength(detail string, length int) error {
	all, err := c.agree(detail, length, length)
	for rank, p := range all {
		err = cmp.Or(err, p.check(rank, c.header(length)))
	}
	return err
}

// together runs the part of a collective call that needs the other ranks.
func (c *call) together(f func() error) error {
	c.collective.Lock()
	defer c.collective.Unlock()
	return c.withDevice(f)
}

// Broadcast copies the root's s to that of every other rank.
func Broadcast[T any](w *World, q *sickle.Queue, s []T, root int) error {
	return do[T](w, q, "Broadcast", func(c *call) error {
		c.note(c.checkRank("root", root))
		var o operand
		if c.rank == root {
			o = c.source(bytesOf(s), nil)
		} else {
			o = c.target(bytesOf(s))
		}
		err := c.together(func() error {
			err := c.agreeOnLength(fmt.Sprint("from ", root), len(s))
			for _, piece := range o.pieces {
				if err == nil {
					err = c.lib.call(c.lib.procs.bcast, uintptr(piece.start), uintptr(len(piece.data)),
						c.lib.handles[typeByte], uintptr(root), c.comm)
				}
			}
			return err
		})
		if err == nil && c.rank != root {
			c.deliver(bytesOf(s), o)
		}
		return err
	})
}

// Gather fills the root's dst with the src of each rank, one after another. Their lengths may
// differ, and must add up to that of dst. Other ranks' dst is not used.
func Gather[T any](w *World, q *sickle.Queue, dst, src []T, root int) error {
	return do[T](w, q, "Gather", func(c *call) error {
		c.note(c.checkRank("root", root))
		var in operand
		if c.rank == root {
			in = c.target(bytesOf(dst))
		}
		out := c.source(bytesOf(src), in.data)
		err := c.together(func() error {
			all, err := c.agree(fmt.Sprint("to ", root), len(src), len(dst))
			if err != nil {
				return err
			}
			return c.gather(in, out, all, root)
		})
		if err == nil && c.rank == root {
			c.deliver(bytesOf(dst), in)
		}
		return err
	})
}

// gather sends each part by itself, since MPI_Gatherv takes only offsets of 32 bits.
func (c *call) gather(in, out operand, all []proposal, root int) (err error) {
	total := 0
	for _, p := range all {
		total += p.length
	}
	if total != all[root].dstLength {
		return fmt.Errorf("the lengths disagree: the ranks have %d elements, but dst on rank %d has %d",
			total, root, all[root].dstLength)
	}
	var sends transfers
	sends.start(c, c.lib.procs.isend, out, root, gatherTag)
	for rank, offset := 0, 0; c.rank == root && rank < c.size && err == nil; rank++ {
		err = c.receive(in.part(offset, all[rank].bytes()), rank, gatherTag)
		offset += all[rank].bytes()
	}
	return cmp.Or(err, sends.wait(c))
}

// Number is a type that [AllReduce] takes.
type Number interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Op says how [AllReduce] combines values.
type Op int

// Min and Max are Go's built-ins, so a NaN wins. The library chooses the order in which Sum adds floats.
const (
	Sum Op = iota
	Min
	Max
)

var ops = map[Op]constant{Sum: opSum, Min: opMin, Max: opMax}

// AllReduce sets dst[i], on every rank, to the combination of src[i] of all ranks. dst and src may overlap.
func AllReduce[T Number](w *World, q *sickle.Queue, dst, src []T, op Op) error {
	return do[T](w, q, "AllReduce", func(c *call) error {
		if len(dst) != len(src) {
			c.note(fmt.Errorf("the lengths disagree: dst has %d elements, and src has %d", len(dst), len(src)))
		}
		if _, ok := ops[op]; !ok {
			c.note(fmt.Errorf("unknown Op %d", op))
		}
		kind := c.element.kind
		isFloat, isSigned := kind >= reflect.Float32, kind <= reflect.Int64
		switch isNarrow := c.element.bytes == 4; {
		case op == Sum && isFloat && isNarrow:
			return c.allReduce(bytesOf(dst), bytesOf(src), typeFloat32, op)
		case op == Sum && isFloat:
			return c.allReduce(bytesOf(dst), bytesOf(src), typeFloat64, op)
		case op != Sum && !isSigned && isNarrow:
			return extreme[int32](c, bytesOf(dst), bytesOf(src), typeInt32, op)
		case op != Sum && !isSigned:
			return extreme[int64](c, bytesOf(dst), bytesOf(src), typeInt64, op)
		case isNarrow:
			return c.allReduce(bytesOf(dst), bytesOf(src), typeInt32, op)
		}
		return c.allReduce(bytesOf(dst), bytesOf(src), typeInt64, op)
	})
}

func (c *call) allReduce(dst, src []byte, as constant, op Op) error {
	in, size := c.target(dst), int(c.element.bytes)
	out := c.source(src, in.data)
	err := c.together(func() error {
		err := c.agreeOnLength("with "+constants[ops[op]].name, len(src)/size)
		for offset, piece := range out.pieces {
			if err == nil {
				err = c.lib.call(c.lib.procs.allreduce, uintptr(piece.start), uintptr(in.part(offset, 1).start),
					uintptr(len(piece.data)/size), c.lib.handles[as], c.lib.handles[ops[op]], c.comm)
			}
		}
		return err
	})
	if err == nil {
		c.deliver(dst, in)
	}
	return err
}

// extreme finds the Min or Max of floats or unsigned numbers, as signed integers that are in the
// same order. MPI's own floats would treat NaNs and zeros as C does.
func extreme[Signed int32 | int64](c *call, dst, src []byte, as constant, op Op) error {
	keys := make([]Signed, len(src)/int(c.element.bytes))
	c.copy(bytesOf(keys), src)
	sign := Signed(1) << (8*c.element.bytes - 1)
	infinity := Signed(math.Float32bits(float32(math.Inf(1))))
	if c.element.bytes == 8 {
		infinity = Signed(math.Float64bits(math.Inf(1)))
	}
	isFloat := c.element.kind >= reflect.Float32
	flip := func(x Signed) Signed { // its own inverse
		if !isFloat {
			return x ^ sign
		}
		if x < 0 {
			return x ^ ^sign
		}
		return x
	}
	for i, x := range keys {
		if isNaN := isFloat && x&^sign > infinity; isNaN && op == Min {
			x |= sign
		} else if isNaN {
			x &^= sign
		}
		keys[i] = flip(x)
	}
	if err := c.allReduce(bytesOf(keys), bytesOf(keys), as, op); err != nil {
		return err
	}
	for i, x := range keys {
		keys[i] = flip(x)
	}
	c.copy(dst, bytesOf(keys))
	return nil
}
