package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Verify reports every way in which f breaks the rules of its stage.
func (f *Func) Verify() error {
	if len(f.Blocks) == 0 {
		return fmt.Errorf("%s: no blocks", f.Name)
	}
	c := &verifier{f: f, place: make([]int32, f.numValues)}
	for _, b := range f.Blocks {
		c.edges(b)
		for i, v := range b.Values {
			c.place[v.ID] = int32(i + 1)
		}
	}
	if c.errs != nil {
		return errors.Join(c.errs...) // the flow analysis needs sound edges
	}
	c.flow = f.Flow()
	for _, b := range f.Blocks {
		c.block(b)
	}
	c.header()
	return errors.Join(c.errs...)
}

type verifier struct {
	f     *Func
	flow  *Flow
	place []int32 // by value ID: 1 + its index in its block
	errs  []error
}

func (c *verifier) require(ok bool, b *Block, v *Value, problem string) bool {
	if !ok {
		c.report(b, v, problem)
	}
	return ok
}

func (c *verifier) report(b *Block, v *Value, problem string) {
	where := fmt.Sprintf("b%d", b.ID)
	if v != nil {
		where += fmt.Sprintf(": v%d (%s)", v.ID, v.Op)
	}
	c.errs = append(c.errs, fmt.Errorf("%s: %s: %s", c.f.Name, where, problem))
}

func (c *verifier) edges(b *Block) {
	var succs int
	var args []Type
	switch b.Exit {
	case ExitJump:
		succs = 1
	case ExitBranch:
		succs, args = 2, []Type{Bool}
	case ExitReturn:
		args = c.f.Results
	}
	c.require(len(b.Succs) == succs && (succs < 2 || b.Succs[0] != b.Succs[1]), b, nil, "wrong successors for its exit")
	c.require(hasTypes(b.Args, args), b, nil, "wrong operands for its exit")
	c.require(b != c.f.Entry() || len(b.Preds) == 0, b, nil, "the entry has a predecessor")
	for _, succ := range b.Succs {
		c.require(slices.Contains(succ.Preds, b), b, nil, "a successor does not list it")
	}
	for i, pred := range b.Preds {
		c.require(slices.Contains(pred.Succs, b) && b.PredIndex(pred) == i, b, nil, "a predecessor is not one, or is listed twice")
	}
}

func hasTypes(values []*Value, types []Type) bool {
	return slices.EqualFunc(values, types, func(v *Value, t Type) bool { return v.Type == t })
}

func (c *verifier) block(b *Block) {
	phis := len(b.Phis())
	for i, v := range b.Values {
		c.require(v.Block == b && int(c.place[v.ID]) == i+1, b, v, "listed in the wrong block, or twice")
		c.require(v.Op != OpInvalid && v.Op != OpConst && v.Op != OpParam, b, v, "belongs in no block")
		if c.fitsShape(v) {
			c.details(v)
			c.valueInStage(v)
		} else {
			c.report(b, v, "operands and result do not fit "+ops[v.Op].shape)
		}
		if v.Op != OpPhi {
			c.operands(b, v, v.Args, i)
		} else if c.require(i < phis && len(v.Args) == len(b.Preds), b, v, "misplaced, or not one operand a predecessor") {
			for j, pred := range b.Preds {
				c.operands(pred, v, v.Args[j:j+1], len(pred.Values))
			}
		}
	}
	c.operands(b, nil, b.Args, len(b.Values))
}

// operands checks that args are available before value number at of b.
func (c *verifier) operands(b *Block, user *Value, args []*Value, at int) {
	for _, arg := range args {
		var ok bool
		switch {
		case arg.Op == OpConst:
			ok = c.f.consts[constKey{arg.Type, arg.Imm}] == arg
		case arg.Op == OpParam:
			ok = arg.Imm < int64(len(c.f.Params)) && c.f.Params[arg.Imm] == arg
		case arg.Block == nil || arg.Block.Func != c.f || c.place[arg.ID] == 0:
		case arg.Block == b:
			ok = int(c.place[arg.ID]) <= at
		default:
			ok = c.flow.Rank(b) < 0 || c.flow.Dominates(arg.Block, b)
		}
		if !ok {
			c.report(b, user, fmt.Sprintf("v%d (%s) does not dominate its use", arg.ID, arg.Op))
		}
	}
}

func (c *verifier) fitsShape(v *Value) bool {
	shape, repeats := strings.CutSuffix(ops[v.Op].shape, "*")
	if n := len(v.Args) + 1; n != len(shape) && !(repeats && n >= len(shape)-1) {
		return false
	}
	var bound Type
	for i := range len(v.Args) + 1 {
		t, letter := v.Type, shape[min(i, len(shape)-1)]
		if i > 0 {
			t = v.Args[i-1].Type
		}
		if 'A' <= letter && letter <= 'Z' {
			if bound != Void && bound != t {
				return false
			}
			bound = t
		}
		if !c.fitsLetter(v, letter, t) {
			return false
		}
	}
	return true
}

func (c *verifier) fitsLetter(v *Value, letter byte, t Type) bool {
	switch letter {
	case 'I', 'i':
		return t.IsInt()
	case 'F', 'f':
		return t.IsFloat()
	case 'L':
		return t.IsInt() || t == Bool
	case 'E':
		return t != Void && !t.IsFloat()
	case 'T', '?':
		return t != Void
	case 'c':
		return t != Void && t == v.Access.Cell.Type()
	case 'a':
		if c.f.Stage >= Addressed && v.Access.Space != SpaceGlobal {
			return t == I32
		}
		return t == Ptr
	}
	return t == fixedTypes[letter]
}

// details checks what an op's shape cannot say.
func (c *verifier) details(v *Value) {
	ok, cell := true, v.Access.Cell
	switch v.Op {
	case OpBitcast:
		ok = v.Type.Size() == v.Args[0].Type.Size() && v.Type != v.Args[0].Type
	case OpFConv:
		ok = v.Type != v.Args[0].Type
	case OpResult:
		of := v.Args[0]
		ok = v.Imm >= 0 && (of.Op == OpCall || of.Op == OpCallDynamic ||
			v.Imm < int64(of.NumResults()) && v.Type == of.TypeOfResults())
	case OpLoadMatrix:
		ok = cell == CellI32 && v.Access.Space == SpaceLocal && (v.Imm == 0 || v.Imm == 1)
	case OpMatrixMul, OpPanelMul:
		ok = fitsMatrixForm(v)
	case OpLoadVec, OpStoreVec:
		ok = (v.Imm == 2 || v.Imm == 4) && cell.Size() >= 4 && v.Imm*cell.Size() <= 16 &&
			(v.Op == OpLoadVec || len(v.Args) == int(v.Imm)+1)
	case OpGlobalID, OpLocalID, OpGroupID, OpGroupSize, OpNumGroups:
		ok = 0 <= v.Imm && v.Imm < 3
	case OpExcept, OpGuard:
		ok = !slices.ContainsFunc(v.Args[1:], func(code *Value) bool { return !code.IsConst() })
	case OpCheck:
		ok = hasTypes(v.Args[1:], v.Msg.operands())
	case OpPrint:
		ok = hasTypes(v.Args, v.Msg.operands())
	default:
		if v.Op.IsAtomic() {
			ok = cell == CellI32 || cell == CellI64 || v.Op == OpAtomicAdd && v.Type.IsFloat()
		}
	}
	c.require(ok, v.Block, v, "its immediate, cell or message does not fit")
}
