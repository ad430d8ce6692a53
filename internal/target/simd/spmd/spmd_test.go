package spmd

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/test/irtest"
)

// Package simd's tests run what this package builds, and compare it with the emulator.

func init() { pipeline.Verifying = true }

const lanes = 8

// kernel parses a body whose lines are joined by semicolons. It starts with the item's index in vi.
func kernel(t *testing.T, group, body string) *ir.Func {
	t.Helper()
	spell := strings.NewReplacer(";", "\n", " G", " cell=i32 space=global", " MARK", ` @ "k.go" 1 1 "k"`)
	const frame = "func \"k\" (vp:ptr, vn:i32) () kernel %s {\nb0:\nvi:i32 = localid\n%s\nreturn\n}"
	return irtest.Parse(t, fmt.Sprintf(frame, group, spell.Replace(body)))
}

func vectorise(t *testing.T, kernel *ir.Func) *Program {
	t.Helper()
	p, err := Vectorise(kernel, lanes, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// marked lists the copies of the store that has a position.
func marked(p *Plan) (stores []*ir.Value) {
	for _, b := range p.Order {
		for _, v := range b.Values {
			if v.Op == ir.OpStore && v.Pos != nil {
				stores = append(stores, v)
			}
		}
	}
	return stores
}

// countTo is a loop whose counter vk ends at a limit.
func countTo(limit string) string {
	return `jump b1; b1: b0 b2; vj:i32 = phi i32(0) vk; vk:i32 = add vj i32(1); vc:bool = lts vk ` + limit + `
		branch vc b2 b3; b2:; jump b1; b3:;`
}

func TestShapes(t *testing.T) {
	const diamond = `branch vc b1 b2; b1:; jump b3; b2:; store vp vn G; jump b3; b3: b1 b2; vx:i32 = phi i32(1) vn`
	for _, test := range []struct {
		name, body string
		want       Shape // of vx
	}{
		{"a parameter", "vx:i32 = mul vn vn", Uniform},
		{"an affine index", "va:i32 = mul vi i32(3); vx:i32 = sub vn va", Shape{Linear, -3}},
		{"a product with a parameter", "vx:i32 = mul vi vn", Varying},
		{"a clamp", "vx:i32 = mins vi vn", Shape{Likely, 1}},
		{"a long period", "vx:i32 = remu vi vn", Shape{Likely, 1}},
		{"a short period", "vx:i32 = remu vi i32(3)", Varying},
		{"a load from one address", "vx:i32 = load vp G", Uniform},
		{"an atomic op on one address", "vx:i32 = atomicadd vp vn G", Varying},
		{"a uniform choice", "vc:bool = lts vn i32(4);" + diamond, Uniform},
		{"a divergent choice", "vc:bool = lts vi i32(4);" + diamond, Varying},
		{"a count that lanes end together", countTo("vn") + "vx:i32 = add vk vn", Uniform},
		{"a count that lanes end apart", countTo("vi") + "vx:i32 = add vk vn", Varying},
	} {
		f := kernel(t, "64 1 1", test.body+"; store vp vx G MARK")
		normalise(f)
		p := newPlan(f, lanes)
		if got := p.Shape(marked(p)[0].Args[1]); got != test.want {
			t.Errorf("%s has the shape %v, want %v:\n%s", test.name, got, test.want, f)
		}
	}
}

func TestNormaliseClosesLoops(t *testing.T) {
	f := kernel(t, "64 1 1", countTo("vi")+`vok:bool = ltu vk vn; branch vok b5 b4
		b4:; store vp vk G; abort; b5:; store vp vk G`)
	normalise(f)
	flow := f.Flow()
	for v := range f.Values {
		if v.Op != ir.OpStore {
			continue
		}
		// The cold block has a phi of its own, for the one lane that runs it.
		phi, cold := v.Args[1], v.Block.Exit == ir.ExitAbort
		if phi.Op != ir.OpPhi || flow.LoopOf(phi.Block) != nil || cold != (phi.Block == v.Block) {
			t.Errorf("v%d stores v%d:\n%s", v.ID, phi.ID, f)
		}
	}
}

func TestPlanOrder(t *testing.T) {
	f := kernel(t, "64 1 1", `vok:bool = ltu vi vn; branch vok bgo bfail; bfail:; abort; bgo:; jump b1
		b1: bgo b2; vj:i32 = phi i32(0) vk; vk:i32 = add vj i32(1); vc:bool = lts vi vk; branch vc b3 b2
		b3:; store vp vk G; jump b4; b2:; jump b1; b4:`)
	normalise(f)
	p := newPlan(f, lanes)
	loop := p.Flow.Loops[0]
	inOrder := p.Order[p.Place(loop.Header):][:len(loop.Blocks)]
	if !p.IsLatch(inOrder[len(inOrder)-1]) || len(p.EarlyExits(loop)) != 1 {
		t.Errorf("the loop does not end in its latch, or has not one early exit:\n%s", f)
	}
	if cold := slices.IndexFunc(p.Order, p.Cold); cold != len(p.Order)-1 {
		t.Errorf("the cold block is number %d of %d", cold, len(p.Order))
	}
}

// The main code assumes that no lane is clamped, and a masked copy takes the other vectors.
func TestSpeculation(t *testing.T) {
	p := vectorise(t, kernel(t, "64 1 1", "vx:i32 = mins vi vn; vq:ptr = index vp vx imm=4; store vq vn G MARK"))
	var got []Shape
	for _, store := range marked(p.Plan) {
		got = append(got, p.Shape(store.Args[0]))
		if main := got[len(got)-1].Kind == Linear; main != (p.Odds(store.Block) == 1) {
			t.Errorf("a store of shape %v has the odds %v", got[len(got)-1], p.Odds(store.Block))
		}
	}
	if !p.Speculates || len(got) != 2 || !slices.Contains(got, Shape{Linear, 4}) || !slices.Contains(got,
		Shape{Likely, 4}) {
		t.Errorf("the stores have the shapes %v", got)
	}
}

// A linear value keeps only its first lane, and is as linear afterwards.
func TestValuesCrossBarriers(t *testing.T) {
	const after = "; barrier; store vp vx G MARK"
	linear := vectorise(t, kernel(t, "64 1 1", "vx:i32 = add vi vn"+after))
	varying := vectorise(t, kernel(t, "64 1 1", "vx:i32 = mul vi vi"+after))
	if got := linear.Shape(marked(linear.Plan)[0].Args[1]); got != (Shape{Linear, 1}) {
		t.Errorf("after the barrier the shape is %v", got)
	}
	if more := varying.Bytes - linear.Bytes; more < 4*(64-64/lanes) {
		t.Errorf("a varying value takes %d bytes more than a linear one", more)
	}
}

func TestFramesAreInterleaved(t *testing.T) {
	p := vectorise(t, kernel(t, "64 1 1 frame=64", "store vn vi cell=i32 space=private MARK"))
	if got := p.Shape(marked(p.Plan)[0].Args[0]); got != (Shape{Linear, 4}) {
		t.Errorf("one offset in all frames has the shape %v", got)
	}
}

// Each lane has an offset of its own, so two cells side by side can be one access.
func TestFramesLieApart(t *testing.T) {
	p := vectorise(t, kernel(t, "64 1 1 frame=4096", `vx:i32 = mul vi vi; vy:i32 = add vx i32(4)
		store vx vi cell=i32 space=private MARK; store vy vi cell=i32 space=private MARK`))
	stores := marked(p.Plan)
	first, low := analysis.ConstantAddress(stores[0].Args[0])
	second, high := analysis.ConstantAddress(stores[1].Args[0])
	if p.Interleaved || first != second || high-low != 4 {
		t.Errorf("the cells are at v%d+%d and v%d+%d", first.ID, low, second.ID, high)
	}
}

func TestFlattenKeepsEachItemsPlace(t *testing.T) {
	for _, size := range [][3]int{{3, 5, 7}, {1, 1024, 1}, {2, 2, 255}} {
		f := kernel(t, fmt.Sprint(size[0], size[1], size[2]), `vy:i32 = localid imm=1; vz:i32 = localid imm=2
			store vp vi G; store vp vy G; store vp vz G`)
		flatten(f)
		stores := f.Entry().Values[len(f.Entry().Values)-3:]
		for item := range f.Kernel.GroupSize[0] {
			for dim, want := range [3]int{item % size[0], item / size[0] % size[1], item / size[0] / size[1]} {
				got, _ := analysis.Evaluate(stores[dim].Args[1],
					func(*ir.Value) (int64, bool) { return int64(item), true }, 16)
				if int(got) != want {
					t.Fatalf("item %d of %v is at %d in dimension %d, want %d", item, size, got, dim, want)
				}
			}
		}
	}
}

func TestDivisible(t *testing.T) {
	for _, test := range []struct {
		group, body string
		want        bool
	}{
		{"64 1 1", "store vp vi G", true},
		{"8 8 1", "store vp vi G", false},
		{"64 1 1", "barrier", false},
		{"64 1 1", "store i32(0) vi cell=i32 space=local", false},
	} {
		if got := Divisible(kernel(t, test.group, test.body)); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
