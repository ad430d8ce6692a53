package legalize

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/test/irtest"
)

func init() { pipeline.Verifying = true }

func legalize(t *testing.T, f *ir.Func, opts Options) {
	t.Helper()
	if err := Kernel(f, opts, nil); err != nil {
		t.Fatal(err)
	}
}

// opsOf lists a function's ops and exits, block by block.
func opsOf(f *ir.Func) string {
	var words []string
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			words = append(words, v.Op.String())
		}
		words = append(words, [...]string{"unreachable", "jump", "branch", "return", "abort"}[b.Exit]+";")
	}
	return strings.Join(words, " ")
}

// Each pass must give the ops that are listed, and leave the memory that the kernel does on the emulator.
func TestPasses(t *testing.T) {
	for _, test := range []struct {
		name       string
		pass       pipeline.Pass[*unit]
		opts       Options
		body, want string
	}{
		{"a late result", results, Options{},
			"vv:void = loadvec vp imm=2 G; jump b1; b1:; vx:i32 = result vv imm=1; store vp vx G",
			"loadvec result jump; store return;"},
		{"a negation", negations, Options{Quirks: Quirks{BadNegation: true}},
			"vx:f32 = load vp F; vy:f32 = fneg vx; store vp vy F",
			"load bitcast groupid shru xor xor bitcast store return;"},
		{"a negation for a sound compiler", negations, Options{},
			"vx:f32 = load vp F; vy:f32 = fneg vx; store vp vy F",
			"load fneg store return;"},
		{"a sum", sums, Options{Quirks: Quirks{ReordersSums: true}},
			`jump b1; b1: b0 b2; vs:f32 = phi f32(1) vt; vt:f32 = fadd vs vs; vc:bool = flt vt f32(9); branch vc b2 b3
			b2:; jump b1; b3:; store vp vt F`,
			"jump; phi fadd flt branch; bitcast groupid shru xor bitcast jump; store return;"},
		{"a shift", expand, Options{},
			"vx:i32 = load vp G; vy:i32 = shl vx vx; store vp vy G",
			"load and shl store return;"},
		{"a division", expand, Options{},
			"vx:i32 = load vp G; vy:i32 = divu i32(100) vx; store vp vy G",
			"load eq select divu store return;"},
		{"a native op", expand, Options{Native: func(v *ir.Value) bool { return v.Op == ir.OpMinS }},
			"vx:i32 = load vp G; vy:i32 = mins vx i32(9); vz:i32 = maxs vy i32(5); store vp vz G",
			"load mins lts select store return;"},
		{"an update that the bus drops", expand, Options{Quirks: Quirks{BusAtomics: true}},
			"vx:i32 = atomicor vp i32(8) G ordered",
			"atomicload jump; phi or atomiccas eq branch; return;"},
		{"a retry loop", yield, Options{},
			`jump b1; b1:; vx:i32 = atomicload vp G; vy:i32 = atomiccas vp vx i32(7) G; vc:bool = eq vx vy
			branch vc b2 b1; b2:`,
			"jump; atomicload atomiccas eq branch; return;"},
		{"an abort beside independent threads", vote, Options{IndependentThreads: true},
			"vx:i32 = load vp G; vc:bool = eq vx i32(0); branch vc b1 b2; b1:; abort; b2:; barrier; store vp i32(1) G",
			"localid or localid or localid or eq branch; store jump; barrier jump; load eq branch; atomicstore abort; " +
				"barrier atomicload eq branch; store return; return;"},
	} {
		t.Run(test.name, func(t *testing.T) {
			spell := strings.NewReplacer(";", "\n", " G", " cell=i32 space=global", " F", " cell=f32 space=global")
			f := irtest.Parse(t, fmt.Sprintf("func \"k\" (vp:ptr) () kernel 1 1 1 {\nb0:\n%s\nreturn\n}",
				spell.Replace(test.body)))
			before := memoryAfter(t, f)
			if err := run(&unit{f: f, Options: test.opts}, nil, test.pass); err != nil {
				t.Fatal(err)
			}
			if got := opsOf(f); got != test.want {
				t.Errorf("got %s\nwant %s\n%s", got, test.want, f)
			}
			if err := run(&unit{f: f}, nil, edges); err != nil {
				t.Fatal(err)
			}
			if after := memoryAfter(t, f); !slices.Equal(after, before) {
				t.Errorf("the kernel leaves %v, and left %v", after, before)
			}
		})
	}
}

func memoryAfter(t *testing.T, f *ir.Func) []int64 {
	var m emu.Memory
	cells := []int64{4<<32 | 3}
	launch := &plugin.Launch{Groups: [3]int{1, 1, 1}, LocalBytes: ReservedLocalBytes, Args: []uint64{emu.Map(&m, cells)}}
	if err := m.Run(f, launch); err != nil {
		t.Fatal(err)
	}
	return cells
}
