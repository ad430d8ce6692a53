package poly

import (
	"math/rand/v2"
	"testing"

	"github.com/sickle/sickle/internal/ir"
)

func valueOf(v *ir.Value, params []int64) int64 {
	switch v.Op {
	case ir.OpConst:
		return v.Imm
	case ir.OpParam:
		return params[v.Imm]
	case ir.OpAdd:
		return valueOf(v.Args[0], params) + valueOf(v.Args[1], params)
	case ir.OpSub:
		return valueOf(v.Args[0], params) - valueOf(v.Args[1], params)
	}
	return valueOf(v.Args[0], params) * valueOf(v.Args[1], params)
}

func TestPolynomialsKeepTheirValuesAsTheyWrap(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		f := ir.NewFunc("f")
		b := &ir.Builder{Block: f.Entry()}
		values := []*ir.Value{f.NewParam(ir.I64, ""), f.NewParam(ir.I64, ""), f.NewParam(ir.I64, ""),
			b.Const(ir.I64, 3), b.Const(ir.I64, r.Int64())}
		for range 7 {
			values = append(values, b.Op(ir.OpAdd+ir.Op(r.IntN(3)), values[r.IntN(len(values))], values[r.IntN(len(values))]))
		}
		v, params := values[len(values)-1], []int64{r.Int64(), -r.Int64(), r.Int64N(9)}
		p, want := Table{}.Of(v), valueOf(v, params)
		if got := valueOf(p.Build(b, ir.I64), params); got != want {
			t.Fatalf("rebuilt, it is %d, not %d:\n%s", got, want, f)
		}
		slope, rest, ok := p.Split(f.Params[0])
		if ok && valueOf(slope.Build(b, ir.I64), params)*params[0]+valueOf(rest.Build(b, ir.I64), params) != want {
			t.Fatalf("split, it is not %d:\n%s", want, f)
		}
	}
}

func TestTermsCancel(t *testing.T) {
	f := ir.NewFunc("f")
	b, i, n := &ir.Builder{Block: f.Entry()}, f.NewParam(ir.I64, "i"), f.NewParam(ir.I64, "n")
	length := b.Op(ir.OpSub, b.Op(ir.OpMul, b.Op(ir.OpAdd, i, b.Const(ir.I64, 1)), n), b.Op(ir.OpMul, n, i))
	if p := (Table{}).Of(length); p.Single() != n || p.Const != 0 {
		t.Errorf("(i+1)*n - n*i is %+v, want n", p)
	}
}
