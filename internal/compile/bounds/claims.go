package bounds

import (
	"math"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/poly"
)

// Options tell the analysis what it cannot see in the kernel.
type Options struct {
	// Count gives the value that a GlobalID, LocalID or GroupID stays below.
	Count func(id *ir.Value) *ir.Value
	// Unknown, if it is not nil, picks the parameters that the program is run without.
	Unknown func(param *ir.Value) bool
	// Choices asks only which way comparisons, mins, maxes and remainders go, instead of
	// which checks pass and which integers are small.
	Choices bool
}

// MaxIndex keeps an I32 index well away from wrapping, as [ir.OpIndex] promises.
const MaxIndex = 1<<31 - 1<<27

var (
	signed32   = interval{math.MinInt32 + 1, math.MaxInt32} // without the one dividend that overflows
	natural32  = interval{0, math.MaxInt32}
	unsigned32 = interval{0, math.MaxUint32}
	natural64  = interval{0, math.MaxInt64}
	positive64 = interval{1, math.MaxInt64}
	count32    = interval{0, 31}
)

// Analyse builds the program for a kernel with reducible control flow.
func Analyse(f *ir.Func, options Options) *Program {
	a := &analysis{
		Options: options, p: &Program{}, flow: f.Flow(), polys: poly.Table{},
		numbers: map[stepKey]int32{}, memo: map[query]int32{}, edges: map[edge]*fact{},
		traits: make([]traits, f.NumValues()), atEnd: make([]*fact, f.NumBlocks()),
	}
	a.constant(exactly(0)) // step 0 fills unused operands
	facts := a.collectFacts(f.NumValues())
	decisive := map[int32]bool{}
	for v := range f.Values {
		if options.Choices {
			a.claimChoice(v, facts[v.ID])
			decisive[v.ID] = !a.traitsOf(v).opaque && a.traitsOf(v).mask != 0
		} else {
			a.claimValue(v, facts[v.ID])
			decisive[v.ID] = v.Op == ir.OpCheck || v.Op == ir.OpLoad || isShiftGuard(v)
		}
	}
	// Other comparisons could go either way from launch to launch, each time for a new variant.
	a.p.finish(f, func(c Claim) bool {
		return c.Kind >= Small || decisive[c.Value] && (options.Choices || c.Kind == Holds)
	})
	return a.p
}

func isShiftGuard(v *ir.Value) bool {
	return v.Op == ir.OpLtU && (v.Args[1].Is(32) || v.Args[1].Is(64))
}

func (a *analysis) claim(v *ir.Value, kind Kind, tests ...test) {
	a.p.Claims, a.p.tests = append(a.p.Claims, Claim{v.ID, kind}), append(a.p.tests, tests)
}

func (a *analysis) claimEither(v *ir.Value, cond int32) {
	a.claim(v, Holds, test{cond, exactly(1)})
	a.claim(v, Fails, test{cond, exactly(0)})
}

func (a *analysis) claimChoice(v *ir.Value, at *fact) {
	switch {
	case isComparison(v):
		a.claimEither(v, a.rangeOf(v, at, nil))
	case v.Op.IsRemainder():
		dividend, divisor := a.rangeOf(v.Args[0], at, nil), a.rangeOf(v.Args[1], at, nil)
		quotient := a.step(ir.OpDivS, v.Type, dividend, divisor)
		a.claim(v, Holds, test{dividend, natural64}, test{divisor, positive64}, test{quotient, exactly(0)})
		a.claim(v, Fails, test{dividend, natural64}, test{divisor, positive64}, test{quotient, exactly(1)})
	case v.Op == ir.OpMinS:
		a.claim(v, Holds, test{a.comparison(ir.OpLeS, v.Args[0], v.Args[1], at, nil), exactly(1)})
		a.claim(v, Fails, test{a.comparison(ir.OpLeS, v.Args[1], v.Args[0], at, nil), exactly(1)})
	case v.Op == ir.OpMaxS:
		a.claim(v, Holds, test{a.comparison(ir.OpLeS, v.Args[1], v.Args[0], at, nil), exactly(1)})
		a.claim(v, Fails, test{a.comparison(ir.OpLeS, v.Args[0], v.Args[1], at, nil), exactly(1)})
	}
}

func (a *analysis) claimValue(v *ir.Value, at *fact) {
	operands := func(kind Kind, wants ...interval) {
		var tests []test
		for i, want := range wants {
			tests = append(tests, test{a.checkedRange(v.Args[len(v.Args)-len(wants)+i], at), want})
		}
		if kind == Natural || v.Args[0].Type == ir.I64 || v.Op == ir.OpIndex {
			a.claim(v, kind, tests...)
		}
	}
	switch v.Op {
	case ir.OpCheck:
		a.claim(v, Holds, test{a.rangeOf(v.Args[0], at, nil), exactly(1)})
	case ir.OpLoad:
		if v.Imm != 0 && v.Type == ir.I64 {
			ends := v.Block.Func.Params[v.Imm:]
			spread := a.step(ir.OpSub, v.Type, a.rangeOf(ends[1], nil, nil), a.rangeOf(ends[0], nil, nil))
			a.claim(v, Holds, test{spread, exactly(0)})
		}
	case ir.OpIndex:
		operands(Small, interval{0, MaxIndex})
	case ir.OpEq, ir.OpNe, ir.OpLtS, ir.OpLeS, ir.OpLtU, ir.OpLeU:
		if isComparison(v) {
			a.claimEither(v, a.rangeOf(v, at, nil))
			operands(Small, full(ir.I32), full(ir.I32))
		}
	case ir.OpMinS, ir.OpMaxS, ir.OpMinU, ir.OpMaxU:
		operands(Small, full(ir.I32), full(ir.I32))
	case ir.OpDivS, ir.OpRemS:
		operands(Natural, natural64, natural64)
		operands(Small, signed32, signed32)
		operands(Word, unsigned32, unsigned32)
	case ir.OpDivU, ir.OpRemU:
		operands(Small, natural32, natural32)
		operands(Word, unsigned32, unsigned32)
	case ir.OpShrS:
		operands(Small, signed32, count32)
	case ir.OpShrU:
		operands(Small, natural32, count32)
	case ir.OpShl:
		if v.Type == ir.I64 {
			a.claim(v, Small, test{a.rangeOf(v.Args[1], at, nil), count32}, test{a.rangeOf(v, at, nil), full(ir.I32)})
		}
	case ir.OpFToS:
		if v.Type == ir.I64 {
			a.claim(v, Small, test{a.rangeOf(v, at, nil), full(ir.I32)})
		}
	case ir.OpSToF:
		operands(Small, full(ir.I32))
	case ir.OpUToF:
		operands(Small, natural32)
	}
}
