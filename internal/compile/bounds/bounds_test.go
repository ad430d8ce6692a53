package bounds

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir"
)

// TestIntervalsHoldEveryResult is what makes a proof safe to act on.
func TestIntervalsHoldEveryResult(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	number := func(typ ir.Type) int64 {
		near := []int64{0, 0, 0, 30, -100, 1 << 15, 1 << 31, 1 << 32, 1 << 62, -1 << 63}
		return ir.Canonical(typ, near[r.IntN(len(near))]+r.Int64N(9)-4)
	}
	pick := func(typ ir.Type) (interval, int64) {
		x := []int64{number(typ), number(typ), number(typ)}
		slices.Sort(x)
		return interval{x[0], x[2]}, x[r.IntN(3)]
	}
	for range 300000 {
		op, from := ir.OpAdd+ir.Op(r.IntN(int(ir.OpLeU-ir.OpAdd+1))), ir.I32+ir.Type(r.IntN(2))
		typ, second := from, from
		switch {
		case ir.OpClz <= op && op <= ir.OpBitReverse:
			op, typ, from = ir.OpSExt+op-ir.OpClz, ir.I64, ir.I32
			if op == ir.OpNarrow {
				typ, from = ir.I32, ir.I64
			} else if op == ir.OpSExt8 {
				typ = ir.I32
			}
		case ir.OpShl <= op && op <= ir.OpRotl:
			second = ir.I32
		case op >= ir.OpEq:
			typ = ir.Bool
		}
		xs, x := pick(from)
		ys, y := pick(second)
		if want, _ := ir.Eval(op, typ, from, x, y, 0); !exactly(want).within(apply(op, typ, xs, ys, full(ir.I64))) {
			t.Fatalf("%s.%s of %v and %v is %v, without %d from %d and %d", op, from, xs, ys, apply(op, typ, xs, ys, full(ir.I64)), want, x, y)
		}
	}
}

// Each kernel has one check, of an index against vLen. need is the least length with which it cannot fail.
func TestProofsAreTight(t *testing.T) {
	const loop = `jump bHead
		bHead: b0 bBody
		vk:i64 = phi START vnext
		vgo:bool = TEST
		branch vgo bBody bEnd
		bBody:
		INDEX
		CHECK
		vnext:i64 = STEP
		jump bHead
		bEnd:`
	looping := func(start, test, index, step string) string {
		return strings.NewReplacer("START", start, "TEST", test, "INDEX", index, "STEP", step).Replace(loop)
	}
	const count, n = 100, 64
	for name, c := range map[string]struct {
		body string
		need int64
	}{
		"item":      {"vi:i64 = add vx i64(2)\nCHECK", count + 2},
		"remainder": {"vi:i64 = rems vx vN\nCHECK", n},
		"clamp":     {"va:i64 = add vx i64(-1)\nvb:i64 = maxs va i64(0)\nvi:i64 = mins vb vN\nCHECK", n + 1},
		"guard":     {"vi:i64 = mul vx i64(3)\nvc:bool = lts vx vN\nbranch vc b1 b2\nb1:\nCHECK\njump b2\nb2:", 3*(n-1) + 1},
		"row":       {looping("i64(0)", "lts vk vN", "vr:i64 = mul vx vN\nvi:i64 = add vr vk", "add vk i64(1)"), count * n},
		"stride":    {looping("i64(0)", "lts vk vN", "vi:i64 = add vk i64(15)", "add vk i64(16)"), n},
		"triangle":  {looping("i64(0)", "les vk vx", "vi:i64 = sub vx vk", "add vk i64(1)"), count},
		"halving":   {looping("vN", "lts i64(0) vk", "vi:i64 = add vk vx", "shrs vk i32(1)"), count + n},
	} {
		funcs, err := ir.Parse("func \"k\" (vCount:i64, vN:i64, vLen:i64) () {\nb0:\nvx:i64 = globalid\n" +
			strings.Replace(c.body, "CHECK", "vok:bool = ltu vi vLen\ncheck vok", 1) + "\nreturn\n}")
		if err != nil {
			t.Fatal(name, err)
		}
		f := funcs[0]
		p := Analyse(f, Options{Count: func(*ir.Value) *ir.Value { return f.Params[0] }})
		for v := range f.Values {
			for _, length := range []int64{c.need - 1, c.need} {
				proved := slices.Contains(p.ClaimsIn(p.Run([]int64{count, n, length})), Claim{v.ID, Holds})
				if v.Op == ir.OpCheck && proved != (length == c.need) {
					t.Errorf("%s: with a length of %d, proved is %t", name, length, proved)
				}
			}
		}
	}
}

func TestFloatIntervalsHoldEveryResult(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	scales := []float64{0, 1e-42, 1e-310, 0.3, 1, 1000, 3e9, 3e38, 1e308}
	for range 100000 {
		op, from := ir.Op(r.IntN(int(ir.NumOps))), ir.F32+ir.Type(r.IntN(2))
		if !isMonotonic(op) {
			continue
		}
		typ := from
		switch op {
		case ir.OpSToF:
			from = ir.I64
		case ir.OpFToS:
			typ = ir.I32 + ir.Type(r.IntN(2))
		case ir.OpFConv:
			typ = ir.F32 + ir.F64 - from
		}
		var ranges [3]interval
		var x [3]int64
		for i := range x {
			ranges[i] = empty
			numbers := []float64{0, 0, 0}
			for j := range numbers {
				numbers[j] = r.NormFloat64() * scales[r.IntN(len(scales))]
			}
			slices.Sort(numbers)
			for _, j := range []int{0, 2, r.IntN(3)} { // the ends, and then the operand
				if x[i] = int64(max(-1e18, min(numbers[j], 1e18))); from.IsFloat() {
					x[i] = ir.FromFloat(from, numbers[j])
				}
				if j != 1 {
					ranges[i] = ranges[i].hull(rangeOfValue(from, x[i]))
				}
			}
		}
		want, _ := ir.Eval(op, typ, from, x[0], x[1], x[2])
		if got := apply(op, typ, ranges[0], ranges[1], ranges[2]); !rangeOfValue(typ, want).within(got) {
			t.Fatalf("%s.%s of %v is %v, without %#x from %#x", op, from, ranges, got, want, x)
		}
	}
}

// A fact on the way into a loop's header holds on that edge alone.
func TestFactsOfOneEdgeStayThere(t *testing.T) {
	funcs, err := ir.Parse(`func "k" (vCount:i64, vLen:i64) () {
		b0:
		vx:i64 = globalid
		vin:bool = lts vx vLen
		branch vin bHead bOther
		bOther:
		jump bHead
		bHead:
		vok:bool = ltu vx vLen
		check vok
		vagain:bool = load ptr(8) cell=bool
		branch vagain bHead bEnd
		bEnd:
		return
	}`)
	if err != nil {
		t.Fatal(err)
	}
	f := funcs[0]
	p := Analyse(f, Options{Count: func(*ir.Value) *ir.Value { return f.Params[0] }})
	for v := range f.Values {
		if v.Op == ir.OpCheck && slices.Contains(p.ClaimsIn(p.Run([]int64{100, 50})), Claim{v.ID, Holds}) {
			t.Error("the check is proved, and item 50 fails it")
		}
	}
}

// isProved reports whether the kernel's last check is claimed to pass, whatever its parameters.
func isProved(t *testing.T, text string) bool {
	funcs, err := ir.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	var last *ir.Value
	for v := range funcs[0].Values {
		if v.Op == ir.OpCheck {
			last = v
		}
	}
	return slices.Contains(Analyse(funcs[0], Options{}).Always, Claim{last.ID, Holds})
}

// Once it has wrapped, the variable is no longer a whole number of steps from its start.
func TestAVariableThatWrapsLeavesItsGrid(t *testing.T) {
	const start, end, step, lastOnGrid = -2_100_000_000, 2_100_000_000, 1_000_000_000, 1_900_000_000
	passes := true
	for x := int32(start); start <= x && x <= end && passes; x += step {
		passes = x <= lastOnGrid
	}
	proved := isProved(t, `func "k" () () {
		b0:
		jump bHead
		bHead: b0 bOn
		vx:i32 = phi i32(-2100000000) vnext
		vok:bool = les vx i32(1900000000)
		check vok
		vnext:i32 = add vx i32(1000000000)
		vlow:bool = les i32(-2100000000) vnext
		branch vlow bOn bEnd
		bOn:
		vhigh:bool = les vnext i32(2100000000)
		branch vhigh bHead bEnd
		bEnd:
		return
	}`)
	if proved != passes {
		t.Errorf("proved is %t, and in Go the check passes: %t", proved, passes)
	}
}

func TestChecksSayNothingOfLaterIterations(t *testing.T) {
	if isProved(t, `func "k" (vp:ptr) () {
		b0:
		jump bHead
		bHead: b0 bHead
		vj:i64 = phi i64(0) vnext
		vnext:i64 = load vp cell=i64
		vin:bool = ltu vnext i64(9)
		check vin
		vok:bool = ltu vj i64(9)
		check vok
		jump bHead
	}`) {
		t.Error("the check of one iteration proves that of the next")
	}
}
