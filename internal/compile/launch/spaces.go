package launch

import "github.com/sickle/sickle/internal/ir"

// A pointer into local or private memory is its offset there plus one of these,
// which no global address comes near. So a pointer whose space depends on data
// says so itself, and targets need no generic addresses.
const (
	LocalBase   = 1 << 61
	PrivateBase = 1 << 62
)

// InSpace appends the test of whether p is local, or private.
func InSpace(b *ir.Builder, p *ir.Value, space ir.Space) *ir.Value {
	base := map[ir.Space]int64{ir.SpaceLocal: LocalBase, ir.SpacePrivate: PrivateBase}[space]
	tag := b.Op(ir.OpShrU, b.Typed(ir.OpBitcast, ir.I64, p), b.Const(ir.I32, 60))
	return b.Op(ir.OpEq, tag, b.Const(ir.I64, base>>60))
}

// HeapName is the Text of the variable that holds an item's heap. No variable of Go's has it.
const HeapName = "(heap)"

// IsHeap reports whether v is that variable.
func IsHeap(v *ir.Value) bool { return v.Op == ir.OpAlloca && v.Text == HeapName }
