package arm64

import (
	"math/bits"
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64/a64"
	"github.com/sickle/sickle/internal/target/simd/mach"
)

// NEON has no masked access. Where some lanes are off, a test finds whether whole vectors would
// be harmless. If not, the lanes move one by one, and those that are off use spare memory.

func (c *selector) AddressOf(m mach.Mem) mach.Reg {
	return c.Pure(mach.Inst{Form: a64.AddressOf, Mem: m})
}

// operand is the address of a linear pointer's first lane, for an access of that many bytes. An
// index that the instruction cannot take is added here, where the sum can be shared and hoisted.
func (c *selector) operand(p *simd.Value, bytes int) mach.Mem {
	m := c.Address(p)
	if a64.HasIndex(m, bytes) {
		return m
	}
	return c.base(p)
}

// base is such an address with no index.
func (c *selector) base(p *simd.Value) mach.Mem { return c.WithoutIndex(c.Address(p)) }

func isSigned(cell ir.Cell) bool { return cell == ir.CellS8 || cell == ir.CellS16 }

func (c *selector) Load(cell ir.Cell, p *simd.Value) (v *simd.Value) {
	switch size := int(cell.Size()); {
	case p.Uniform():
		v = c.loadOne(cell, p)
	case p.Parts != nil || !c.ISA().IsClose(p.Stride, size):
		v = c.gather(cell, p)
	case c.Active().Is(1):
		v = c.loadClose(cell, p)
		if size == 2 && p.Stride == 2 {
			m := c.base(p)
			v.Halves = c.Registers(4, func(i int) mach.Reg { return c.LoadVector(m.Plus(i*halvesBytes), halvesBytes) })
		}
	default:
		v = c.Unmasked(c.Mapped(p, size), cell.Type(),
			func() *simd.Value { return c.loadClose(cell, p) },
			func() *simd.Value { return c.gather(cell, p) })
	}
	v.Natural = cell == ir.CellU8 || cell == ir.CellU16
	return v
}

func (c *selector) loadOne(cell ir.Cell, p *simd.Value) *simd.Value {
	size := int(cell.Size())
	form, m := a64.Load[size], c.operand(p, size)
	if cell.Type().IsFloat() {
		form = a64.LoadVector[size]
	} else if isSigned(cell) {
		form = a64.LoadSigned[size]
	}
	v := &simd.Value{Type: cell.Type(), Reg: c.Emit(mach.Inst{Form: form, Mem: m})}
	if cell == ir.CellI32 {
		v.Extended = c.Emit(mach.Inst{Form: a64.LoadSigned[4], Mem: m})
	}
	if size >= 4 && c.Lanes > 1 {
		v.Splat = c.Emit(mach.Inst{Form: a64.LoadSplat.Of(size), Mem: c.base(p)})
	}
	return v
}

// loadClose loads all lanes of cells that are a short way apart. It reads the bytes from the
// lowest cell to the highest in chunks, and picks each register's bytes from those.
func (c *selector) loadClose(cell ir.Cell, p *simd.Value) *simd.Value {
	v, size, stride := &simd.Value{Type: cell.Type()}, int(cell.Size()), int(p.Stride)
	start := max(0, -stride) * (c.Lanes - 1) // lane 0's offset
	span := max(stride, -stride)*(c.Lanes-1) + size
	chunkBytes := min(vectorBytes, 1<<(bits.Len(uint(span))-1))
	chunkAt := func(chunk int) int { return min(chunk*chunkBytes, span-chunkBytes) }
	var chunks []mach.Reg
	for m := c.base(p).Plus(-start); len(chunks)*chunkBytes < span; {
		chunks = append(chunks, c.Emit(mach.Inst{Form: a64.LoadVector[chunkBytes], Mem: m.Plus(chunkAt(len(chunks)))}))
	}
	if stride == v.Size() && size == v.Size() {
		v.Parts = chunks
		return v
	}

	lead := 0 // a signed cell goes to the top of its lane, and is shifted down
	if isSigned(cell) {
		lead = v.Size() - size
	}
	v.Parts = c.Registers(v.Size(), func(part int) (result mach.Reg) {
		for n, chunk := range chunks {
			indexes := slices.Repeat([]byte{0xFF}, vectorBytes)
			for lane := range c.PerRegister(v.Size()) {
				for i := range size {
					if at := start + (part*c.PerRegister(v.Size())+lane)*stride + i; at/chunkBytes == n {
						indexes[lane*v.Size()+lead+i] = byte(at - chunkAt(n))
					}
				}
			}
			result = c.lookUp(chunk, indexes, result)
		}
		return result
	})
	return c.With(ir.OpShrS, v, int64(8*lead))
}

// lookUp takes the bytes that the indexes name from a table, and the others from rest if there is one.
func (c *selector) lookUp(table mach.Reg, indexes []byte, rest mach.Reg) mach.Reg {
	if slices.Min(indexes) >= vectorBytes {
		return rest
	}
	order := c.Fixed(mach.Vec, vectorBytes, c.Data(indexes))
	if rest == 0 {
		return c.Vector(a64.Lookup, 0, table, order)
	}
	return c.Vector(a64.LookupOr, 0, rest, table, order)
}

func (c *selector) Store(cell ir.Cell, p, x *simd.Value) *simd.Value {
	switch size, unrolled := int(cell.Size()), c.WorthUnrolling(); {
	case p.Uniform():
		form := a64.Store[size]
		if x.Type.IsFloat() {
			form = a64.StoreVector[size]
		}
		// Any item may be the last to write.
		c.Emit(mach.Inst{Form: form, Args: [4]mach.Reg{c.Scalar(c.AnyActive(x))}, Mem: c.operand(p, size)})
	case !simd.IsContiguous(p, size):
		c.scatter(cell, p, x, unrolled)
	case c.Active().Is(1):
		c.storeContiguous(size, p, x)
	default:
		c.Unmasked(c.AllActive(), ir.Void,
			func() *simd.Value { return c.Store(cell, p, x) },
			func() *simd.Value { return c.scatter(cell, p, x, unrolled) })
	}
	return nil
}

func (c *selector) storeContiguous(size int, p, x *simd.Value) {
	parts, m := c.Parts(x), c.base(p)
	bytes := min(vectorBytes, c.Lanes*size)
	if size == 2 && x.Halves != nil {
		parts, bytes = x.Halves, halvesBytes
	} else {
		for packed := 2; packed >= size; packed /= 2 {
			parts = c.inPairs(a64.Evens[packed], parts)
		}
	}
	for i, part := range parts {
		c.Emit(mach.Inst{Form: a64.StoreVector[bytes], Args: [4]mach.Reg{part}, Mem: m.Plus(i * bytes)})
	}
}

func (c *selector) AddTo(p, x *simd.Value) {
	cell := x.Type.Cell()
	c.Store(cell, p, c.Op(ir.OpAdd, c.Load(cell, p), x))
}

// atomicForms are without the Large System Extensions, and with them.
var atomicForms = map[ir.Op]struct{ loop, single [2]a64.Pair }{
	ir.OpAtomicSwap: {a64.SwapLoop, a64.Swap},
	ir.OpAtomicAdd:  {a64.FetchAddLoop, a64.FetchAdd},
	ir.OpAtomicCAS:  {a64.CompareAndSwapLoop, a64.CompareAndSwap},
}

// Atomic uses the instructions that Go's sync/atomic does. A load that
// acquires never passes an earlier store that releases, so they need no fence.
func (c *selector) Atomic(op ir.Op, t ir.Type, ordered bool, p *simd.Value, operands ...*simd.Value) *simd.Value {
	byOrder := atomicForms[op].loop
	if c.extended {
		byOrder = atomicForms[op].single
	}
	forms := byOrder[0]
	switch {
	case op == ir.OpAtomicLoad:
		forms = a64.LoadAcquire
	case op == ir.OpAtomicStore:
		forms = a64.StoreRelease
	case ordered:
		forms = byOrder[1]
	}
	in := mach.Inst{Form: forms.Of(int(t.Size())), Mem: c.base(p)}
	for i, operand := range operands {
		in.Args[i] = c.Scalar(operand)
	}
	return &simd.Value{Type: t, Reg: c.Emit(in)}
}
