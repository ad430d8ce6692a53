package opt

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// interpret runs a function of integers, and returns its result.
func interpret(f *ir.Func, params ...int64) int64 {
	values := make([]int64, f.NumValues())
	get := func(v *ir.Value) int64 {
		if v.Op == ir.OpParam {
			return ir.Canonical(v.Type, params[v.Imm])
		} else if v.IsConst() {
			return v.Imm
		}
		return values[v.ID]
	}
	for b, from := f.Entry(), (*ir.Block)(nil); ; {
		var incoming []int64
		for _, phi := range b.Phis() {
			incoming = append(incoming, get(phi.Args[b.PredIndex(from)]))
		}
		for i, v := range b.Values {
			if v.Op == ir.OpPhi {
				values[v.ID] = incoming[i]
				continue
			}
			var x [3]int64
			for j, arg := range v.Args {
				x[j] = get(arg)
			}
			values[v.ID], _ = ir.Eval(v.Op, v.Type, v.Args[0].Type, x[0], x[1], x[2])
		}
		switch from = b; b.Exit {
		case ir.ExitReturn:
			return get(b.Args[0])
		case ir.ExitBranch:
			b = b.Succs[1-get(b.Args[0])]
		default:
			b = b.Succs[0]
		}
	}
}

func TestDivisionByMultiplyingIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	numbers := []int64{1, 2, 3, 5, 7, 10, 64, 641, 1000, 1e12 + 39, -1, -2, -7,
		math.MaxInt32, math.MinInt32, 1 << 32, math.MaxInt64, math.MinInt64}
	for range 30 {
		numbers = append(numbers, int64(r.Uint64())>>r.IntN(63))
	}
	for _, typ := range []ir.Type{ir.I32, ir.I64} {
		for op := ir.OpDivS; op <= ir.OpRemU; op++ {
			for i, d := range numbers {
				if d = ir.Canonical(typ, d); d == 0 {
					continue
				}
				for _, constant := range []bool{false, true} {
					f := ir.NewFunc("f")
					f.NewParam(typ, "x")
					f.NewParam(typ, "d")
					l := pass.NewUnit(f, &launch.Spec{}, nil)
					b, x, y := &ir.Builder{Block: l.Func.Entry()}, l.Func.Params[0], l.Func.Params[1]
					if constant {
						y = b.Const(typ, d)
					}
					b.Block.Return(b.Op(op, x, y))
					if DivideByMultiplying(l); strings.Contains(l.Func.String(), "= "+op.String()) {
						t.Fatalf("a division is left:\n%s", l.Func)
					}
					for _, x := range append(numbers[:len(numbers):len(numbers)], 0, d-1, d+1, 3*d, 3*d-1, -numbers[i]) {
						var args []int64
						for _, arg := range l.Args {
							args = append(args, arg.Value([]int64{x, d}))
						}
						if want, _ := ir.Eval(op, typ, typ, ir.Canonical(typ, x), d, 0); interpret(l.Func, args...) != want {
							t.Fatalf("%s.%s(%d, %d), constant: %t, is %d, want %d", op, typ, x, d, constant, interpret(l.Func, args...), want)
						}
					}
				}
			}
		}
	}
}

// randomFlow is a function with any control flow at all, which a falling count brings to an end.
func randomFlow(r *rand.Rand) *ir.Func {
	f := ir.NewFunc("f")
	f.Results = []ir.Type{ir.I64}
	b, cell := &ir.Builder{Block: f.Entry()}, ir.Access{Cell: ir.CellI64}
	var variables []*ir.Value
	for _, start := range []*ir.Value{b.Const(ir.I64, r.Int64N(12)), f.NewParam(ir.I64, "x"), b.Const(ir.I64, 1)} {
		variables = append(variables, b.Op(ir.OpAlloca))
		b.Memory(ir.OpStore, cell, variables[len(variables)-1], start)
	}
	load := func(i int) *ir.Value { return b.Memory(ir.OpLoad, cell, variables[i]) }
	end, nodes := f.NewBlock(), make([]*ir.Block, 2+r.IntN(5))
	for i := range nodes {
		nodes[i] = f.NewBlock()
	}
	b.Block.Branch(b.Op(ir.OpLtS, load(1), b.Const(ir.I64, 0)), nodes[0], nodes[1])
	for i, node := range nodes {
		b.Block = node
		op := []ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpXor, ir.OpMinS}[r.IntN(5)]
		operand := b.Op(ir.OpAdd, load(r.IntN(3)), b.Const(ir.I64, r.Int64N(9)))
		b.Memory(ir.OpStore, cell, variables[1+r.IntN(2)], b.Op(op, load(1+r.IntN(2)), operand))
		yes, no := r.IntN(len(nodes)), r.IntN(len(nodes))
		if min(yes, no) <= i {
			b.Memory(ir.OpStore, cell, variables[0], b.Op(ir.OpAdd, load(0), b.Const(ir.I64, -1)))
			next := f.NewBlock()
			node.Branch(b.Op(ir.OpLtS, load(0), b.Const(ir.I64, 0)), end, next)
			b.Block = next
		}
		if yes == no {
			b.Block.Jump(nodes[yes])
		} else {
			b.Block.Branch(b.Op(ir.OpLtS, load(r.IntN(3)), b.Const(ir.I64, r.Int64N(9))), nodes[yes], nodes[no])
		}
	}
	b.Block = end
	end.Return(b.Op(ir.OpAdd, load(1), b.Op(ir.OpMul, load(2), b.Const(ir.I64, 31))))
	f.Order()
	promote(f)
	edit.RemoveDead(f)
	return f
}

func TestControlFlowPassesKeepResults(t *testing.T) {
	steps := []struct {
		name string
		run  func(*ir.Func)
	}{
		{"MakeReducible", func(f *ir.Func) { edit.MakeReducible(f, 20) }},
		{"Tidy", Tidy}, {"rewriteInductions", rewriteInductions},
		{"ifConvert", func(f *ir.Func) { ifConvert(f, func(*ir.Value) int { return 20 }) }},
		{"RotateLoops", RotateLoops}, {"MergeInductions", MergeInductions}, {"Unroll", func(f *ir.Func) {
			for Tidy(f); Unroll(f); Tidy(f) {
			}
		}}, {"Sink", Sink},
	}
	for seed := range uint64(1500) {
		original := randomFlow(rand.New(rand.NewPCG(seed, 2)))
		f := original.Clone()
		for _, step := range steps {
			step.run(f)
			Simplify(f)
			if err := f.Verify(); err != nil || !f.Flow().Reducible {
				t.Fatalf("seed %d, after %s: irreducible, or %v\n%s", seed, step.name, err, f)
			}
			for _, x := range []int64{-5, 0, 3, 8, math.MaxInt64} {
				if got, want := interpret(f, x), interpret(original, x); got != want {
					t.Fatalf("seed %d, after %s: f(%d) is %d, want %d\n%s\n%s", seed, step.name, x, got, want, original, f)
				}
			}
		}
	}
}
