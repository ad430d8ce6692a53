package link

import (
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A check under a function whose deferred calls matter becomes a branch to that function's landing pad. The
// check's number and operands go along as phis, so that a panic which nothing recovers is reported as ever:
//
//	branch (try) b1 b2                     b1: number, x = phi (7, i) ...
//	b2: check ok i [message]        =>         ... the deferred calls; jump b3
//	b1: ...; resume                        b2: if !ok { describe the error in the panic state; jump b1 }
//	                                       b3: check (number != 7) x [message]
//
// Checks elsewhere stay as they are. A subroutine's pad returns with a flag that each of its callers tests.

// noticeRecover starts linking again if the kernel needs another [version] of its functions for its panics.
func (k *linking) noticeRecover() bool {
	isRecover := func(v *ir.Value) bool { return v.Op == ir.OpRefuse && v.Text == ir.RecoverText }
	if !k.recovers && analysis.Any(k.f.Blocks, isRecover) {
		k.recovers, k.unwinds, k.err = true, true, errAgain
	} else if !k.unwinds && analysis.Any(k.f.Blocks, analysis.Is(ir.OpTry)) {
		k.unwinds, k.err = true, errAgain
	}
	return false
}

// dropQuietTry takes the pad from a function that has not been inlined into, if only another pad could see its work.
func dropQuietTry(f *ir.Func) {
	if !analysis.Any(f.Blocks, func(v *ir.Value) bool { return v.Op == ir.OpTry && v.Imm == ir.QuietTry }) {
		return
	}
	for v := range f.Values {
		if b := v.Block; v.Op == ir.OpTry {
			b.Succs[0].RemovePred(b)
			b.Exit, b.Args, b.Succs = ir.ExitJump, nil, b.Succs[1:]
		}
		if v.Op == ir.OpTry || v.Op == ir.OpEndTry {
			v.Delete()
		}
	}
	f.Sweep()
	f.Order()
}

// pad is where panics land. Its phis are the check's number and the words of a report.
type pad struct {
	*ir.Block
	outer *pad
	words []*ir.Value
}

// word is a phi of each pad. Checks share them, but strings share none with other pointers.
type word struct {
	t        ir.Type
	isString bool
	n        int
}

type unwinder struct {
	*linking
	words   []word
	checks  []*ir.Value
	padOf   map[*ir.Value]*pad // for each check, try, resume and gosub
	last    *pad               // it reports the panic
	returns map[int64]*pad     // by subroutine

	// The panic state becomes two variables. No call is given the first, so it ends up in registers.
	panic, offer *ir.Value
	flag         *ir.Value // a mailbox: a bool, the phis of a subroutine's pad, and its panic
}

func (k *linking) lowerUnwinding() {
	if !analysis.Any(k.f.Blocks, analysis.Is(ir.OpPanicState, ir.OpTry)) {
		return
	}
	u := &unwinder{linking: k, words: []word{{t: ir.I32, n: -1}}, padOf: map[*ir.Value]*pad{}, returns: map[int64]*pad{}}
	order := k.f.Flow().Order
	for v := range k.f.Values {
		if v.Op == ir.OpCheck {
			u.wordsOf(v)
		}
	}
	edit.InsertAfterPhis(k.f.Entry(), k.f.Pos, u.declare)
	u.last = u.newPad(k.f.NewBlock(), nil)
	u.findPads(order)
	u.checkAfterCalls(order)
	edit.Expand(k.f, func(v *ir.Value) bool { return v.Op != ir.OpGosub && u.padOf[v] != nil }, u.expand)
	u.report()
	edit.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch v.Op {
		case ir.OpLoad, ir.OpStore:
			if base, offset := analysis.ConstantAddress(v.Args[0]); base.Op == ir.OpPanicState && offset < ir.PanicCallee {
				v.Args[0] = b.Offset(u.panic, offset)
			}
		case ir.OpTry, ir.OpEndTry:
			return k.f.Bool(false)
		case ir.OpGosub:
			v.Args = append(v.Args, u.offer, u.flag)
		}
		return nil
	})
	for v := range k.f.Values {
		if v.Op == ir.OpPanicState {
			v.ReplaceWith(u.offer)
		}
	}
	k.f.Sweep()
	k.watchStores(k.own, opt.Tidy)
}

// panicWords are the parts of a panic, by their offsets in the [ir.PanicState].
var panicWords = []struct {
	offset int64
	t      ir.Type
}{
	{ir.PanicFormat, ir.Ptr}, {ir.PanicFormat + 8, ir.I64}, {ir.PanicOperands, ir.I64}, {ir.PanicOperands + 8, ir.I64},
	{ir.PanicUnsigned, ir.Bool}, {ir.PanicValue, ir.I64}, {ir.PanicValue + 8, ir.Ptr},
}

func (u *unwinder) declare(b *ir.Builder) {
	u.panic = b.Op(ir.OpAlloca)
	u.panic.Size = ir.PanicCallee
	u.offer, u.flag = newMailbox(b, ir.PanicStateBytes), newMailbox(b, u.panicInFlag()+ir.PanicCallee)
	b.Memory(ir.OpStore, ir.Access{Cell: ir.CellI64}, b.Offset(u.offer, ir.PanicCallee), b.Const(ir.I64, 0))
	b.Memory(ir.OpStore, ir.Access{Cell: ir.CellBool}, u.flag, b.Const(ir.Bool, 0))
}

func (u *unwinder) panicInFlag() (offset int64) { return 8 * int64(1+len(u.words)) }

func (u *unwinder) copyPanic(b *ir.Builder, to, from *ir.Value) {
	if !u.recovers { // nothing will look at it
		return
	}
	for _, w := range panicWords {
		x := b.Memory(ir.OpLoad, resultWord(w.t), b.Offset(from, w.offset))
		b.Memory(ir.OpStore, resultWord(w.t), b.Offset(to, w.offset), x)
	}
}

// wordsOf gives each operand of a check's message the number of its word, or -1 if it needs none.
func (u *unwinder) wordsOf(check *ir.Value) (numbers []int) {
	for kind, operands := range check.MessageArgs {
		for _, x := range operands {
			if x.IsConst() || x.Op == ir.OpData {
				numbers = append(numbers, -1)
				continue
			}
			w := word{t: x.Type, isString: kind.IsText() && x.Type == ir.Ptr}
			for i := slices.Index(u.words, w); i >= 0 && slices.Contains(numbers, i); i = slices.Index(u.words, w) {
				w.n++
			}
			if !slices.Contains(u.words, w) {
				u.words = append(u.words, w)
			}
			numbers = append(numbers, slices.Index(u.words, w))
		}
	}
	return numbers
}

func (u *unwinder) newPad(b *ir.Block, outer *pad) *pad {
	p := &pad{Block: b, outer: outer}
	for _, w := range u.words {
		p.words = append(p.words, b.NewPhi(w.t, slices.Repeat([]*ir.Value{u.f.Const(w.t, 0)}, len(b.Preds))...))
	}
	return p
}

// findPads follows the regions through the blocks, which are in reverse postorder.
func (u *unwinder) findPads(order []*ir.Block) {
	regions, hasTry := u.findRegions(), map[*recursion]bool{}
	for _, b := range order {
		if s := regions[b.ID]; s != nil && slices.ContainsFunc(b.Values, analysis.Is(ir.OpTry)) {
			hasTry[s.recursion] = true
		}
	}
	atStart := map[*ir.Block]*pad{}
	for _, b := range order {
		current, succs := atStart[b], slices.Clone(b.Succs)
		for _, v := range b.Values {
			switch {
			case v.Op == ir.OpTry:
				current = u.newPad(b.SplitEdge(b.Succs[0]), current)
			case v.Op == ir.OpEndTry:
				current = current.outer
			case v.Op == ir.OpCheck && v.Imm != ir.Fatal, v.Op == ir.OpResume, v.Op == ir.OpGosub:
				u.padOf[v] = current
			}
		}
		for _, succ := range succs {
			atStart[succ] = current
		}
		if call := gosubOf(b); call != nil {
			s := u.subroutines[call.Imm]
			if u.returns[s.number] == nil && (hasTry[s.recursion] || u.padOf[s.root] != nil) {
				u.returns[s.number] = u.returningPad(s)
			}
			atStart[succs[0]] = u.returns[s.number]
		}
	}
}

func (u *unwinder) returningPad(s *subroutine) *pad {
	p := u.newPad(u.f.NewBlock(), nil)
	b := &ir.Builder{Block: p.Block}
	b.Memory(ir.OpStore, ir.Access{Cell: ir.CellBool}, u.flag, b.Const(ir.Bool, 1))
	for i, x := range p.words {
		b.Memory(ir.OpStore, resultWord(x.Type), b.Offset(u.flag, 8*int64(1+i)), x)
	}
	u.copyPanic(b, b.Offset(u.flag, u.panicInFlag()), u.panic)
	b.Op(ir.OpRetsub, u.flag).Imm = s.number
	return p
}

// checkAfterCalls passes on the panics that subroutines return with.
func (u *unwinder) checkAfterCalls(order []*ir.Block) {
	for _, block := range order {
		call := gosubOf(block)
		if call == nil || u.returns[call.Imm] == nil {
			continue
		}
		test := &ir.Builder{Block: block.SplitEdge(block.Succs[1])}
		normal, b := test.Block.Split(0), &ir.Builder{Block: u.f.NewBlock()}
		test.Block.Branch(test.Memory(ir.OpLoad, ir.Access{Cell: ir.CellBool}, u.flag), b.Block, normal)
		b.Memory(ir.OpStore, ir.Access{Cell: ir.CellBool}, u.flag, b.Const(ir.Bool, 0))
		var words []*ir.Value
		for i, w := range u.words {
			words = append(words, b.Memory(ir.OpLoad, resultWord(w.t), b.Offset(u.flag, 8*int64(1+i))))
		}
		u.copyPanic(b, u.panic, b.Offset(u.flag, u.panicInFlag()))
		u.throw(b.Block, u.padOf[call], words)
	}
}

func (u *unwinder) throw(from *ir.Block, to *pad, words []*ir.Value) {
	if to == nil {
		to = u.last
	}
	for i, phi := range to.words {
		phi.Args = append(phi.Args, words[i])
	}
	from.Jump(to.Block)
}

func (u *unwinder) expand(b *ir.Builder, v *ir.Value) *ir.Value {
	current := u.padOf[v]
	if v.Op == ir.OpResume {
		u.throw(b.Block, current.outer, current.words)
		b.Block = u.f.NewBlock()
		return nil
	}
	failed := &ir.Builder{Block: u.f.NewBlock(), Pos: v.Pos}
	edit.Require(b, v.Args[0], failed.Block)
	if v.Imm == ir.RuntimeError {
		u.describe(failed, v)
	}
	words := []*ir.Value{b.Const(ir.I32, int64(len(u.checks)))}
	for _, w := range u.words[1:] {
		words = append(words, b.Const(w.t, 0))
	}
	for i, number := range u.wordsOf(v) {
		if number >= 0 {
			words[number] = v.Args[1+i]
		}
	}
	u.checks = append(u.checks, v)
	u.throw(failed.Block, current, words)
	return nil
}

// plainErrors start the messages that Go's run time gives no prefix.
var plainErrors = []string{"interface conversion", "value method", "assignment to entry", "panic called with nil"}

// describe fills in the panic state for a check of Go's own.
func (u *unwinder) describe(b *ir.Builder, check *ir.Value) {
	part, operands := check.Msg[0], slices.Clone(check.Args[1:])
	if check.Msg[len(check.Msg)-1].Style == ir.StyleSpare { // Go itself goes on if there is spare capacity
		operands[1] = b.Op(ir.OpAdd, operands[1], operands[2])
		beyond := u.f.CloneValue(check)
		beyond.Args[0], beyond.Imm = b.Op(ir.OpLtU, operands[1], operands[0]), ir.Fatal
		b.Block.Append(beyond)
	}
	format := part.Format
	if !slices.ContainsFunc(plainErrors, func(start string) bool { return strings.HasPrefix(format, start) }) {
		format = "runtime error: " + strings.ReplaceAll(format, "\n", "\nruntime error: ")
	}
	text := b.Op(ir.OpData)
	text.Text = format
	store := func(offset int64, role ir.Role, x *ir.Value) {
		b.Memory(ir.OpStore, ir.Access{Cell: x.Type.Cell(), Role: role}, b.Offset(u.panic, offset), x)
	}
	store(ir.PanicFormat, ir.RoleElements, text)
	store(ir.PanicFormat+8, ir.RoleLen, b.Const(ir.I64, int64(len(format))))
	for i, x := range append(operands, b.Const(ir.I64, 0), b.Const(ir.I64, 0))[:2] {
		store(ir.PanicOperands+8*int64(i), ir.RolePlain, x)
	}
	store(ir.PanicUnsigned, ir.RolePlain, u.f.Bool(len(part.Args) > 0 && part.Args[0] == ir.ArgUint64))
	store(ir.PanicValue, ir.RoleAnyType, b.Const(ir.I64, 0))
	store(ir.PanicValue+8, ir.RoleBoxed, b.Const(ir.Ptr, 0))
}

// report ends the last pad with a copy of each check, which fails if the panic is its own.
func (u *unwinder) report() {
	b := &ir.Builder{Block: u.last.Block}
	for i, check := range u.checks {
		again := u.f.CloneValue(check)
		again.Args[0] = b.Op(ir.OpNe, u.last.words[0], b.Const(ir.I32, int64(i)))
		for j, number := range u.wordsOf(check) {
			if x := &again.Args[1+j]; number >= 0 {
				*x = u.last.words[number]
			} else if !(*x).IsConst() {
				*x = edit.CopyValue(b.Block, *x)
			}
		}
		b.Block.Append(again)
	}
	failHere(b, "a panic was lost") // never reached
}
