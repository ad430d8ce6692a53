package contraction

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A speculation runs the part of the kernel that depends on only some sources. It must
// do without the other guards and checks, which may be what made a load safe. Such a
// load gets a new check of its own:
//
//	if x+dx >= 0 { sum += in[x+dx] * w[y*3+dx] }    =>    check y*3+dx < len(w); term = w[y*3+dx]
type speculation struct {
	*match
	u       *pass.Unit
	allowed nest.Sources

	guards   map[guardKey]*nest.Guard
	exposed  map[nest.Step]bool // the steps that have lost a guard or an earlier check
	skipping bool               // a check has been left out
	// keepsChecks is set once a slice touches memory, which any earlier check may have made safe.
	keepsChecks bool
	effects     []*ir.Value        // of the kernel so far, which speculation overtakes
	stale       map[nest.Step]bool // the steps that may read what one of those wrote
}

type guardKey struct {
	outer *nest.Guard
	cond  *ir.Value
}

func (m *match) speculation(u *pass.Unit, allowed nest.Sources) *speculation {
	return &speculation{match: m, u: u, allowed: allowed,
		guards: map[guardKey]*nest.Guard{}, exposed: map[nest.Step]bool{}, stale: map[nest.Step]bool{}}
}

func (s *speculation) allows(values ...*ir.Value) bool { return s.flow.Of(values...)&^s.allowed == 0 }

// restrict keeps the steps that have no effect and whose sources are allowed, with what is allowed of their guards.
func (s *speculation) restrict(steps nest.Steps, outer *nest.Guard) (kept nest.Steps) {
	for _, step := range steps {
		one, conds := nest.Steps{step}, slices.Concat(outer.Conds(), step.Guard.Conds())
		step.Guard = nil
		operands := slices.Collect(step.Inputs)
		if step.Is(ir.OpCheck) {
			operands = step.Value.Args[:1]
		}
		stale := one.Has(s.readsEffect)
		effects := slices.DeleteFunc(slices.Collect(one.Values), func(v *ir.Value) bool { return !hasEffect(v) })
		s.effects = append(s.effects, effects...)
		if !s.allows(operands...) || !s.allows(step.Outputs()...) {
			s.skipping = s.skipping || hasCheck(step)
			continue
		} else if step.IsPure() {
			kept = append(kept, step)
			continue
		}
		if step.Is(ir.OpCheck) { // its message is never shown
			step.Value = &ir.Value{Op: ir.OpCheck, Args: operands, Pos: step.Value.Pos}
		}
		for _, cond := range conds {
			if s.allows(cond) {
				step.Guard = s.guard(&kept, step.Guard, cond)
			}
		}
		s.exposed[step], s.stale[step] = s.skipping || !s.allows(conds...), stale || len(effects) > 0
		kept = append(kept, step)
	}
	return kept
}

func hasCheck(step nest.Step) bool { return nest.Steps{step}.Has(analysis.Is(ir.OpCheck)) }

func hasEffect(v *ir.Value) bool { return v.Op.Effect() > ir.Reads && v.Op != ir.OpCheck }

func (s *speculation) readsEffect(v *ir.Value) bool {
	return v.Op == ir.OpLoad && slices.ContainsFunc(s.effects, func(w *ir.Value) bool { return s.u.Conflict(v, w) })
}

func (s *speculation) guard(steps *nest.Steps, outer *nest.Guard, cond *ir.Value) *nest.Guard {
	key := guardKey{outer, cond}
	if s.guards[key] == nil {
		s.guards[key] = steps.And(s.f, outer, cond)
	}
	return s.guards[key]
}

// slice returns those of the restricted steps that compute some values, with all checks
// once anything is loaded. It adds to needed what they take from earlier steps.
func (s *speculation) slice(steps nest.Steps, needed map[*ir.Value]bool) (safe nest.Steps, err error) {
	touchesMemory := func(step nest.Step) bool { return !step.IsPure() }
	s.keepsChecks = s.keepsChecks || slices.ContainsFunc(steps.Slice(needed, nil), touchesMemory)
	for _, step := range steps.Slice(needed, func(step nest.Step) bool { return s.keepsChecks && hasCheck(step) }) {
		switch {
		case s.stale[step]:
			return nil, thread.Refuse(thread.PosOf(step), "the loop needs this, which depends on what the item wrote")
		case !s.exposed[step] || step.Is(ir.OpCheck):
		case !step.Is(ir.OpLoad) || !s.checkBounds(&safe, step):
			return nil, thread.Refuse(thread.PosOf(step), "this may be safe only under a condition on another index")
		}
		safe = append(safe, step)
	}
	return safe, nil
}

// checkBounds adds the check that a load is within its slice. It fails for any other load,
// and for memory that is written, since an item that is not to read it could race with the writer.
func (s *speculation) checkBounds(steps *nest.Steps, load nest.Step) bool {
	address := load.Value.Args[0]
	array := analysis.Base(address)
	slice, passed := s.u.Slices[int(array.Imm)]
	passed = passed && array.Op == ir.OpParam
	loaded := array.Op == ir.OpLoad && array.Access.Role == ir.RoleElements && array.Access.IsReadOnly()
	if !load.Value.Access.IsReadOnly() || !passed && !loaded {
		return false
	}
	steps.Append(s.f, load.Guard, load.Value.Pos, func(b *ir.Builder) *ir.Value {
		length, size := s.f.Params[slice.Length], slice.ElementBytes
		if loaded {
			header := array.Access
			header.Cell, header.Role, header.Flags = ir.CellI64, ir.RoleLen, ir.ReadOnly
			length, size = b.Memory(ir.OpLoad, header, b.Offset(array.Args[0], 8)), array.Size
		}
		offset := b.Const(ir.I64, 0)
		for p := address; p != array; p = p.Args[0] {
			moved := b.Const(ir.I64, p.Imm)
			if p.Op == ir.OpIndex {
				moved = b.Op(ir.OpMul, edit.Resize(b, p.Args[1], ir.I64), moved)
			}
			offset = b.Op(ir.OpAdd, offset, moved)
		}
		return b.Op(ir.OpCheck, b.Op(ir.OpLtU, offset, b.Op(ir.OpMul, length, b.Const(ir.I64, size))))
	})
	return true
}
