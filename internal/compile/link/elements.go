package link

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// The host leaves a slice's elements to the device, but for those that steer the kernel, as a tensor's shape and
// strides do. As parameters, proofs and schedules can use them. An emitted kernel has no host to read them.

// liftElements makes a parameter of each such integer, if the host can compute its address.
//
//	v1:ptr = offset strides imm=8
//	v2:i64 = load v1 cell=i64         =>   v2:i64 "body+24.elementsptr+8.i64"
//	v3:ptr = index data (mul v2 i)
func (k *linking) liftElements() (changed bool) {
	if k.Body == nil {
		return false
	}
	host, written, lifts := k.hostValues(), map[*ir.Value]bool{}, map[*ir.Value]bool{}
	for v := range k.f.Values {
		if v.Op.Stores() {
			written[analysis.Base(v.Args[0])] = true
		} else if v.Op == ir.OpLoad && v.Type.IsInt() && v.Access.Role == ir.RolePlain && v.Access.Cell.Size() >= 4 {
			lifts[v] = k.isFlatSlice(analysis.Base(v.Args[0]))
		}
	}
	if len(lifts) == 0 {
		return false
	}
	steering, params := steeringValues(k.f), k.countParams()
	edit.Rebuild(k.f, func(_ *ir.Builder, v *ir.Value) *ir.Value {
		if !lifts[v] || !steering[v] || written[analysis.Base(v.Args[0])] || params() >= maxNumberParams {
			return nil
		}
		address := host.slot(v.Args[0])
		if address < 0 || k.slots[address].Ptr != nil && k.Held(k.slots[address].Ptr, v.Access.Cell.Size()) {
			return nil
		}
		value := k.loaded(address, v)
		if k.OnDevice[value.path] {
			return nil
		}
		changed = true
		return k.param(k.add(value), v.Type)
	})
	return changed || k.fixRanks()
}

func (k *linking) isFlatSlice(p *ir.Value) bool {
	return p.Op == ir.OpParam && k.placeOf(p).Elements && k.placeOf(p).Flat
}

// steeringValues finds what indexes, divisors and the ends of loops are computed from.
func steeringValues(f *ir.Func) map[*ir.Value]bool {
	var work []*ir.Value
	flow := f.Flow()
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if v.Op == ir.OpIndex || v.Op.IsDivision() {
				work = append(work, v.Args[1])
			}
		}
		if loop := flow.LoopOf(b); loop != nil && slices.ContainsFunc(b.Succs, func(s *ir.Block) bool { return !loop.Contains(s) }) {
			work = append(work, b.Args...)
		}
	}
	steering := map[*ir.Value]bool{}
	for ; len(work) > 0; work = work[1:] {
		if v := work[0]; !steering[v] && (v.Op.IsArithmetic() || v.Op == ir.OpPhi) {
			work = append(work, v.Args...)
		}
		steering[work[0]] = true
	}
	return steering
}

// maxRank bounds the lengths that get a kernel of their own.
const maxRank = 6

// fixRanks makes a constant, behind a guard, of the length of a short slice by whose elements a loop divides,
// as one does that takes an index apart by a shape. The loop is then unrolled, and the elements are lifted.
func (k *linking) fixRanks() (changed bool) {
	flow, ranks := k.f.Flow(), map[*ir.Value]*ir.Value{}
	for v := range k.f.Values {
		if !v.Op.IsDivision() || flow.LoopOf(v.Block) == nil {
			continue
		}
		load := analysis.Wide(v.Args[1])
		if load.Op == ir.OpSExt || load.Op == ir.OpZExt {
			load = load.Args[0]
		}
		if load.Op != ir.OpLoad || !k.isFlatSlice(analysis.Base(load.Args[0])) {
			continue
		}
		data := k.plan[k.paramSlots[analysis.Base(load.Args[0]).Imm]]
		for param, slot := range k.paramSlots {
			s := &k.plan[slot]
			isLength := s.access.Role == ir.RoleLen && s.kind == data.kind && s.args == data.args && s.imm == data.imm+8
			if isLength && !s.guard && k.slots[slot].Word <= maxRank {
				ranks[k.f.Params[param]], changed = k.f.Const(ir.I64, k.guarded(slot)), true
			}
		}
	}
	for v := range k.f.Values {
		for i, arg := range v.Args {
			if ranks[arg] != nil {
				v.Args[i] = ranks[arg]
			}
		}
	}
	return changed
}
