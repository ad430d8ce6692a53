package frontend

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// A kernel cannot grow a slice, but it can append to one that has room. Whether
// there is room shows only at run time. So that a mistake still shows in the
// build, an append is refused unless the kernel's own code leaves room in some
// slice of that element type.

var noGrowth = allocates("append",
	"store by index into a slice that the host made, or append to one with room, such as make([]T, 0, 64)")

// appendSite is an append to a slice of these elements.
type appendSite struct {
	pos  token.Pos
	elem types.Type
}

func (s *builder) append(to, more ssa.Value) value {
	if isFull(to, map[ssa.Value]bool{}) {
		return s.refuse(noGrowth)
	}
	if !isDeletion(to, more) {
		s.out.appends = append(s.out.appends, appendSite{s.pos, elem(to.Type())})
	}
	dst, src := s.sequence(to), s.sequence(more)
	usable, spare := s.capacity(dst)
	length := s.op(ir.OpAdd, dst.len, src.len)
	full := ir.Part{Style: ir.StylePrintf, Format: "append beyond capacity %[2]d: a kernel cannot allocate", Args: []ir.ArgKind{ir.ArgInt, ir.ArgInt}}
	msg, operands := withSpare(full, "append beyond length %[2]d", length, usable, spare)
	// The first test is for the linker, which can fold it in a loop.
	possible := s.op(ir.OpOr, s.op(ir.OpNe, usable, s.i64(0)), s.op(ir.OpEq, src.len, s.i64(0)))
	ok := s.and(possible, s.op(ir.OpLeU, src.len, s.op(ir.OpSub, usable, dst.len)))
	fits := s.Op(ir.OpCheck, append(list(ok), operands...)...)
	fits.Msg = msg
	fits.Text = noGrowth.reason

	_, packing, _ := Packed(more)
	end := sequence{t: dst.t, data: s.element(dst.t, dst.data, dst.len)}
	s.move(end, src, src.len, packing == nil && !is(src.t, types.IsString))
	return scalars(dst.data, length, dst.cap)
}

// isFull reports whether the slice v is sure to have no room.
func isFull(v ssa.Value, seen map[ssa.Value]bool) bool {
	if seen[v] {
		return true
	}
	seen[v] = true
	switch v := v.(type) {
	case *ssa.Const:
		return true
	case *ssa.Phi:
		return !slices.ContainsFunc(v.Edges, func(edge ssa.Value) bool { return !isFull(edge, seen) })
	case *ssa.Call:
		return builtinName(v) == "append" && isFull(v.Call.Args[0], seen)
	case *ssa.Slice:
		return reachesCapacity(v)
	}
	return false
}

// reachesCapacity reports whether the length of v is sure to be its capacity.
func reachesCapacity(v *ssa.Slice) bool {
	if v.Max != nil {
		high, ok := constantIndex(v.High)
		limit, known := constantIndex(v.Max)
		return v.High == v.Max || ok && known && high == limit
	}
	if !has[*types.Pointer](v.X.Type()) {
		return false
	}
	high, ok := constantIndex(v.High)
	return v.High == nil || ok && high == arrayAt(v.X).Len()
}

func constantIndex(v ssa.Value) (int64, bool) {
	if c, ok := v.(*ssa.Const); ok {
		return c.Int64(), true
	}
	return 0, false
}

// isDeletion recognises append(s[:i], s[j:]...).
func isDeletion(to, more ssa.Value) bool {
	head, _ := to.(*ssa.Slice)
	tail, _ := more.(*ssa.Slice)
	isOneSlice := head != nil && tail != nil && head.X == tail.X
	return isOneSlice && head.High != nil && tail.Low != nil
}

// leavesCapacity recognises s[:0], s[i:j:k] and the start of an array, which make gives too.
func leavesCapacity(v *ssa.Slice) bool {
	high, constant := constantIndex(v.High)
	isShortened := has[*types.Slice](v.Type()) && v.High != nil && !reachesCapacity(v)
	return isShortened && (constant && high == 0 || v.Max != nil || has[*types.Pointer](v.X.Type()))
}

// checkAppends reports each append that a root is sure to reach, with no room in sight.
func (r *reacher) checkAppends(roots []*Func) {
	if !slices.ContainsFunc(r.Funcs, func(f *Func) bool { return f.appends != nil }) {
		return
	}
	methods := slices.DeleteFunc(slices.Clone(r.Funcs), func(f *Func) bool { return !r.routes[f].possible })
	reported := map[appendSite]bool{}
	for _, root := range roots {
		funcs := r.calledFrom(root)
		var spare []types.Type
		for _, f := range slices.Concat(funcs, methods) {
			spare = append(spare, f.spare...)
		}
		for _, f := range funcs {
			for _, g := range f.appends {
				if !reported[g] && indexOfType(spare, g.elem) < 0 {
					reported[g] = true
					r.report(f, problem{g.pos, noGrowth})
				}
			}
		}
	}
}

// calledFrom lists root and the functions that it names, directly or not.
func (r *reacher) calledFrom(root *Func) []*Func {
	funcs, seen := []*Func{root}, map[*Func]bool{root: true}
	for i := 0; i < len(funcs); i++ {
		for _, call := range funcs[i].calls {
			if _, reached := r.routes[call.callee]; reached && !seen[call.callee] {
				funcs, seen[call.callee] = append(funcs, call.callee), true
			}
		}
	}
	return funcs
}
