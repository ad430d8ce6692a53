package opt

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// SinkStores makes one store of those that end every arm of a branch at one
// address. Go has no conditional expression, so kernels are full of them, and
// an arm that stores can be neither if-converted nor part of a wide store.
//
//	if c { store p x } else { store p y }    =>    if c {} else {}; store p (phi x y)
func SinkStores(f *ir.Func) {
	edit.SingleReturn(f)
	flow := f.Flow()
	for _, join := range flow.Order {
		for isJoin(join, flow) && mergeLastStores(join, flow) {
		}
	}
}

func mergeLastStores(join *ir.Block, flow *ir.Flow) bool {
	above := func(v *ir.Value) bool { return v.Block == nil || flow.Dominates(v.Block, flow.Idom(join)) }
	var stores, values []*ir.Value
	for _, pred := range join.Preds {
		store := lastEffect(pred)
		if pred.Exit != ir.ExitJump || store == nil || store.Op != ir.OpStore {
			return false
		}
		stores, values = append(stores, store), append(values, store.Args[1])
		sameAddress := sameExpression(store.Args[0], stores[0].Args[0], above, maxAddressDepth)
		if !sameAddress || store.Access != stores[0].Access {
			return false
		}
	}
	merged := join.Func.CloneValue(stores[0])
	merged.Args[1] = join.NewPhi(values[0].Type, values...)
	edit.InsertAfterPhis(join, merged.Pos, func(b *ir.Builder) {
		merged.Args[0] = edit.CopyExpression(b, merged.Args[0], above)
		b.Block.Append(merged)
	})
	for _, store := range stores {
		store.Delete()
	}
	return true
}

const maxAddressDepth = 8

// lastEffect is the block's last value that is not pure, or nil.
func lastEffect(b *ir.Block) *ir.Value {
	for _, v := range slices.Backward(b.Values) {
		if v.Op.Effect() != ir.Pure {
			return v
		}
	}
	return nil
}

// sameExpression reports whether x and y do the same pure arithmetic on the same leaves.
func sameExpression(x, y *ir.Value, isLeaf func(*ir.Value) bool, depth int) bool {
	if isLeaf(x) || isLeaf(y) {
		return x == y
	}
	sameOp := x.Op == y.Op && x.Type == y.Type && x.Imm == y.Imm && x.Text == y.Text
	return depth > 0 && sameOp && x.Op.Effect() == ir.Pure &&
		slices.EqualFunc(x.Args, y.Args, func(x, y *ir.Value) bool { return sameExpression(x, y, isLeaf, depth-1) })
}
