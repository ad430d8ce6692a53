package footprint

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// OnlyHost reports whether p is sure to point into the host's memory.
func (a *PointsTo) OnlyHost(p *ir.Value) bool {
	return len(a.of(p)) > 0 && !slices.ContainsFunc(a.of(p), func(l location) bool { return !l.isHost() })
}

// OnlyPrivate reports whether p can point into nothing but the item's own variables.
func (a *PointsTo) OnlyPrivate(p *ir.Value) bool {
	return !slices.ContainsFunc(a.of(p), func(l location) bool { return l.space != ir.SpacePrivate })
}

// Codes lists in order the function IDs or type words, other than nil's, that v
// is known to take. fromHost means that it may also be read from the host's memory.
func (a *PointsTo) Codes(v *ir.Value) (codes []int64, fromHost bool) {
	codes = a.traceCode(v, func(location, ir.Role) { fromHost = true })
	slices.Sort(codes)
	return slices.DeleteFunc(slices.Compact(codes), func(code int64) bool { return code == 0 }), fromHost
}

// traceCode follows v back through the item's variables, and calls host for each place where that ends in the host's memory.
func (a *PointsTo) traceCode(v *ir.Value, host func(location, ir.Role)) (codes []int64) {
	sources, queued := []*ir.Value{v}, map[*ir.Value]bool{v: true}
	traceLoad := func(l location, role ir.Role) {
		for _, s := range l.stored {
			if x := s.store.Args[1]; x.Type == ir.I64 && !queued[x] && s.at.mayEqual(l) {
				sources, queued[x] = append(sources, x), true
			}
		}
		if role == ir.RoleCode && l.origin.Op == ir.OpParam {
			codes = append(codes, a.params.FuncID(l.origin))
		} else if l.isHost() && !l.flat {
			host(l, role)
		}
	}
	for i := 0; i < len(sources); i++ {
		for _, leaf := range sources[i].Leaves() {
			if leaf.IsConst() {
				codes = append(codes, leaf.Imm)
			} else if leaf.Op == ir.OpLoad {
				for _, l := range a.of(leaf.Args[0]) {
					traceLoad(l, leaf.Access.Role)
				}
			}
		}
	}
	return codes
}

// Outliving returns the first variable of a loop whose address is kept past its iteration, or nil.
func (a *PointsTo) Outliving() *ir.Value {
	flow := a.f.Flow()
	var first *ir.Value
	check := func(pointer *ir.Value, outlives func(*ir.Loop) bool) {
		for _, l := range a.of(pointer) {
			if l.space != ir.SpacePrivate || l.size == 0 {
				continue
			}
			for loop := flow.LoopOf(l.origin.Block); loop != nil && first == nil; loop = loop.Parent {
				if outlives(loop) {
					first = l.origin
				}
			}
		}
	}
	for v := range a.f.Values {
		if v.Op == ir.OpPhi && v.Type == ir.Ptr {
			for i, pred := range v.Block.Preds {
				check(v.Args[i], func(loop *ir.Loop) bool { return loop.Header == v.Block && loop.Contains(pred) })
			}
		}
	}
	for _, o := range a.objects {
		for _, s := range o.stored {
			check(s.store.Args[1], func(loop *ir.Loop) bool {
				return !loop.Contains(o.origin.Block) && loop.Contains(s.store.Block)
			})
		}
	}
	return first
}
