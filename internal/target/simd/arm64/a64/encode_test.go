package a64

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/test/testenv"
)

// listing is code, and the same in the syntax of the GNU assembler.
type listing struct {
	assembler
	*rand.Rand
	text strings.Builder
}

func newListing() *listing { return &listing{Rand: rand.New(rand.NewPCG(1, 2))} }

func (l *listing) want(format string, args ...any) { fmt.Fprintf(&l.text, format+"\n", args...) }

// check has the GNU tools assemble the text, and disassemble both that and the code.
func (l *listing) check(t *testing.T) {
	dir := t.TempDir()
	run := func(tool string, args ...string) string {
		cmd := testenv.Command(t, "aarch64-linux-gnu-"+tool, args...)
		cmd.Dir = dir
		return string(testenv.Run(t, cmd))
	}
	for name, data := range map[string][]byte{"want.s": []byte(l.text.String()), "got": l.code} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run("as", "-march=armv8.2-a+dotprod", "-o", "want.o", "want.s")
	run("objcopy", "-O", "binary", "want.o", "want")
	disassemble := func(file string) []string {
		_, body, _ := strings.Cut(run("objdump", "-D", "-z", "-b", "binary", "-m", "aarch64", file), "<.data>:\n")
		return strings.Split(body, "\n")
	}
	got, want := disassemble("got"), disassemble("want")
	if len(got) != len(want) || len(got) <= len(l.code)/4 {
		t.Errorf("objdump reads %d lines in %d bytes, want %d", len(got), len(l.code), len(want))
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("got\n%s\nwant\n%s", got[i], want[i])
		}
	}
}

func x(n int) mach.Reg { return mach.Physical(mach.GPR, n) }
func v(n int) mach.Reg { return mach.Physical(mach.Vec, n) }

// immediate returns a value that the form takes, and its text.
func (l *listing) immediate(f *mach.Form, name string) (int64, string) {
	for {
		n := l.Int64N(1<<l.IntN(17)) << (4 * l.IntN(2) * l.IntN(13))
		if strings.HasPrefix(name, "mask") {
			period := 2 << l.IntN(6)
			run := uint64(1)<<l.IntN(period) - 1
			n = int64(bits.RotateLeft64(run*(math.MaxUint64/(1<<period-1)), l.IntN(64)))
		}
		switch shift := bits.TrailingZeros64(uint64(n)) % 64 &^ 15; {
		case !Takes(f, n):
		case name == "cond":
			return n, strings.Fields("eq ne hs lo mi pl vs vc hi ls ge lt gt le")[n]
		case name == "imm16":
			return n, fmt.Sprintf("%d, lsl %d", uint64(n)>>shift, shift)
		case name == "mask32":
			return n, fmt.Sprint(uint32(n))
		default:
			return n, fmt.Sprint(n)
		}
	}
}

// memory returns an address that needs no other instruction, and its text.
func (l *listing) memory(base int, size int32) (mach.Mem, string) {
	m := mach.Mem{Base: x(base)}
	switch kind := l.IntN(4); {
	case size == 0:
		return m, fmt.Sprint("x", base)
	case kind == 0:
		m.Index, m.Scale = x(l.IntN(31)), 1
		return m, fmt.Sprintf("x%d, x%d", base, m.Index.Number())
	case kind == 1 && size > 1:
		m.Index, m.Scale = x(l.IntN(31)), size
		return m, fmt.Sprintf("x%d, x%d, lsl %d", base, m.Index.Number(), bits.TrailingZeros32(uint32(size)))
	case kind == 2:
		m.Disp = l.Int32N(512) - 256
	default:
		m.Disp = l.Int32N(4096) * size
	}
	return m, fmt.Sprintf("x%d, %d", base, m.Disp)
}

var word = regexp.MustCompile(`\w+`)

func (l *listing) sample(f *mach.Form) {
	e, in := encodingOf(f), mach.Inst{Form: f}
	numbers, fields := l.Perm(31), e.fields
	l.want("%s", word.ReplaceAllStringFunc(e.syntax, func(w string) (text string) {
		switch {
		case isRegister(w):
			place := &in.Dst
			if fields[0].arg >= 0 {
				place = &in.Args[fields[0].arg]
			}
			n := numbers[len(fields)]
			if classOf(w) == mach.Vec {
				n = l.IntN(32)
			}
			*place, fields = mach.Physical(classOf(w), n), fields[1:]
			return fmt.Sprint(strings.ToLower(w[:1]), n)
		case w == "base" || strings.HasPrefix(w, "mem"):
			in.Mem, text = l.memory(numbers[0], e.memBytes)
			return text
		case immediates[w] != nil:
			in.Imm, text = l.immediate(f, w)
			return text
		}
		return w
	}))
	l.encode(in)
}

func TestEveryFormAgainstBinutils(t *testing.T) {
	l := newListing()
	for _, f := range forms {
		for range 40 {
			l.sample(f)
		}
	}
	l.check(t)
}

// There are 5,334 patterns, and any other number must be refused.
func TestBitmasksAgainstBinutils(t *testing.T) {
	l, valid := newListing(), map[uint64]bool{}
	for period := 2; period <= 64; period *= 2 {
		for ones := 1; ones < period; ones++ {
			for rotation := range period {
				n := bits.RotateLeft64((1<<ones-1)*(math.MaxUint64/(1<<period-1)), rotation)
				valid[n] = true
				l.put(AndImm[1], int64(n), x(1), x(2))
				l.want("and x1, x2, %#x", n)
			}
		}
	}
	l.check(t)
	for n := range valid {
		for bit := range 64 {
			if near := n ^ 1<<bit; Takes(AndImm[1], int64(near)) != valid[near] {
				t.Fatalf("%#x is a pattern: %v", near, valid[near])
			}
		}
	}
}

func TestMacrosAgainstBinutils(t *testing.T) {
	l := newListing()
	l.below = 4096
	load := func(dst int, m mach.Mem) mach.Inst { return mach.Inst{Form: LoadVector[16], Dst: v(dst), Mem: m} }
	store := func(src int, m mach.Mem) mach.Inst {
		return mach.Inst{Form: StoreVector[16], Args: [4]mach.Reg{v(src)}, Mem: m}
	}
	at := func(base mach.Reg, disp int32) mach.Mem { return mach.Mem{Base: base, Disp: disp} }
	atomic := func(f *mach.Form) mach.Inst {
		return mach.Inst{Form: f, Dst: x(0), Args: [4]mach.Reg{x(1), x(2)}, Temp: x(3), Mem: at(x(4), 8)}
	}
	choice := func(dst int) mach.Inst {
		return mach.Inst{Form: Select, Dst: v(dst), Args: [4]mach.Reg{v(1), v(2), v(3)}}
	}
	for _, test := range []struct {
		insts []mach.Inst
		want  string
	}{
		{[]mach.Inst{load(1, at(x(2), -32)), load(31, at(x(2), -16))}, "ldp q1, q31, [x2, -32]"},
		{[]mach.Inst{store(1, at(mach.Scratch, -4096+1008)), store(1, at(mach.Scratch, -4096+1024))}, "stp q1, q1, [x27, 1008]"},
		{[]mach.Inst{load(1, at(mach.Pool, 1024)), load(2, at(mach.Pool, 1040))}, "ldr q1, [x25, 1024]; ldr q2, [x25, 1040]"},
		{[]mach.Inst{load(1, at(x(2), 0)), load(1, at(x(2), 16))}, "ldr q1, [x2]; ldr q1, [x2, 16]"},
		{[]mach.Inst{load(1, at(mach.Scratch, 0x10008))}, "add x16, x26, 0x10000; add x16, x16, 8; ldr q1, [x16]"},
		{[]mach.Inst{load(1, at(x(2), -1<<30))},
			"movz x17, 0xc000, lsl 16; movk x17, 0xffff, lsl 32; movk x17, 0xffff, lsl 48; add x16, x2, x17; ldr q1, [x16]"},
		{[]mach.Inst{load(1, mach.Mem{Base: x(2), Index: x(3), Scale: 4, Disp: 16})}, "add x16, x2, x3, lsl 2; ldr q1, [x16, 16]"},
		{[]mach.Inst{{Form: constant, Dst: x(1), Imm: -2}}, "movn x1, 1"},
		{[]mach.Inst{{Form: CmpImm[0], Args: [4]mach.Reg{x(1)}, Dst: x(2), Then: mach.Set, Cond: Less}}, "cmp w1, 0; cset w2, lt"},
		{[]mach.Inst{choice(0), choice(2), choice(3)},
			"mov v0.16b, v1.16b; bsl v0.16b, v2.16b, v3.16b; bif v2.16b, v3.16b, v1.16b; bit v3.16b, v2.16b, v1.16b"},
		{[]mach.Inst{atomic(SwapLoop[0][0])}, "add x16, x4, 8; 1: ldxr w0, [x16]; stxr w17, w1, [x16]; cbnz w17, 1b"},
		{[]mach.Inst{atomic(FetchAddLoop[1][1])},
			"add x16, x4, 8; 1: ldaxr x0, [x16]; add x3, x0, x1; stlxr w17, x3, [x16]; cbnz w17, 1b"},
		{[]mach.Inst{atomic(CompareAndSwapLoop[1][0])},
			"add x16, x4, 8; 1: ldaxr w0, [x16]; cmp w0, w1; b.ne 2f; stlxr w17, w2, [x16]; cbnz w17, 1b; 2:"},
	} {
		l.block(&mach.Block{Insts: test.insts})
		l.want("%s; ret", test.want)
	}
	l.check(t)
}

// A conditional branch over a long body takes two instructions.
func TestBranchesAgainstBinutils(t *testing.T) {
	for body, branch := range map[int]string{3: "b.ne 1f", shortReach / 4: "b.eq 2f; b 1f; 2:"} {
		b := mach.NewBuilder(ISA{})
		yes, no := b.Branch(mach.Inst{Form: CmpImm[0], Args: [4]mach.Reg{x(0)}, Cond: Equal})
		b.Join(yes)
		for range body {
			b.Emit(mach.Inst{Form: nop})
		}
		b.Join(b.Block, no)
		b.Return()
		l := newListing()
		l.code = b.Assemble().Bytes
		l.want("adr x25, .; movz x17, %d, lsl %d; movk x17, %d; add x25, x25, x17; mov x27, x26",
			len(l.code)>>16, 16*min(len(l.code)>>16, 1), len(l.code)&0xFFFF)
		l.want("cmp w0, 0; %s; .rept %d; nop; .endr; 1: ret; .balign 64", branch, body)
		l.check(t)
	}
}

func TestReservedRegistersAreNeverAllocated(t *testing.T) {
	for _, n := range []int{16, 17, 18, 25, 26, 27, 28, 29, 30, 31} {
		if slices.Contains(ISA{}.Registers(mach.GPR), x(n)) {
			t.Errorf("the allocator may use X%d", n)
		}
	}
}
