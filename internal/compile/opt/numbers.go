package opt

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// valueKey is equal for values that compute the same thing.
type valueKey struct {
	op        ir.Op
	t         ir.Type
	cell      uint16 // wider than it need be: with no gaps, the key is hashed in one piece
	args      [3]int32
	imm, size int64
}

func keyOf(v *ir.Value) valueKey {
	key := valueKey{op: v.Op, t: v.Type, cell: uint16(v.Access.Cell), imm: v.Imm, size: v.Size}
	for i, arg := range v.Args {
		key.args[i] = arg.ID
	}
	return key
}

// valueTable holds one value for each thing that is computed. It is an open hash table
// of the values themselves, since a map's keys would be most of what Simplify allocates.
type valueTable struct {
	slots []*ir.Value // a power of two, at most half full
	used  int
}

func (t *valueTable) reset(values int) {
	n := 4 << bits.Len(uint(values))
	t.slots, t.used = slices.Grow(t.slots[:0], n)[:n], 0
	clear(t.slots)
}

// entry is the place of the value that computes what v does. If it holds nil, the caller sets it.
func (t *valueTable) entry(v *ir.Value) **ir.Value {
	if 2*t.used >= len(t.slots) {
		values := slices.DeleteFunc(slices.Clone(t.slots), func(w *ir.Value) bool { return w == nil })
		t.reset(len(values))
		for _, w := range values {
			*t.entry(w) = w
		}
	}
	key := keyOf(v)
	for i := key.hash(v.Text); ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if w := *slot; w == nil {
			t.used++
			return slot
		} else if w.Op == v.Op && keyOf(w) == key && w.Text == v.Text {
			return slot
		}
	}
}

func (k valueKey) hash(text string) uint64 {
	const golden = 0x9e3779b97f4a7c15
	h := uint64(k.op)<<32 ^ uint64(k.imm)
	if text != "" {
		h ^= maphash.String(textSeed, text)
	}
	for _, arg := range k.args {
		h = bits.RotateLeft64(h*golden, 29) ^ uint64(arg)
	}
	return h * golden >> 32
}

var textSeed = maphash.MakeSeed()
