package x86

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/test/testenv"
)

// sample is an instruction with random operands, and its text in Intel's syntax.
type sample struct {
	*rand.Rand
	in   mach.Inst
	text []string
	evex bool // it may use what only EVEX can encode
	used map[mach.Reg]bool
}

func (s *sample) register(kind byte) (mach.Reg, string) {
	class := operand{kind: kind}.class()
	n := s.IntN([...]int{mach.GPR: 16, mach.Vec: 16 << bit(s.evex), mach.Mask: 8}[class])
	r := mach.Physical(class, n)
	if r == rsp || s.used[r] { // a gather's registers must differ
		return s.register(kind)
	}
	s.used[r] = true
	switch bytes := map[byte]uint8{'v': s.in.Len, 'h': s.in.Len / 2}[kind]; {
	case class == mach.Mask:
		return r, fmt.Sprint("k", n)
	case class == mach.Vec:
		return r, fmt.Sprintf("%cmm%d", "xyz"[bytes/32], n)
	case n >= 8:
		return r, fmt.Sprint("r", n, strings.Trim(string(kind), "q"))
	case kind == 'b':
		return r, strings.Fields("al cl dl bl spl bpl sil dil")[n]
	}
	return r, map[byte]string{'d': "e", 'q': "r"}[kind] + strings.Fields("ax cx dx bx sp bp si di")[n]
}

func (s *sample) memory(o operand) string {
	m := &s.in.Mem
	var terms []string
	var name string
	if o.place != 'G' || s.IntN(3) > 0 {
		m.Base, name = s.register('q')
		terms = append(terms, name)
	}
	if o.place == 'G' || s.IntN(2) == 0 {
		kind := byte('q')
		if o.place == 'G' {
			kind = o.kind
		}
		m.Index, name = s.register(kind)
		m.Scale = 1 << s.IntN(4)
		terms = append(terms, fmt.Sprint(name, "*", m.Scale))
	}
	m.Disp = []int32{0, 4, -64, 127, 128, 64 * 127, 64 * 128, -64 * 128, -1 << 20}[s.IntN(9)]
	if m.Disp != 0 {
		return fmt.Sprintf("[%s%+#x]", strings.Join(terms, "+"), m.Disp)
	}
	return "[" + strings.Join(terms, "+") + "]"
}

func newSample(r *rand.Rand, f *mach.Form) (mach.Inst, string) {
	e := encodingOf(f)
	s := &sample{Rand: r, in: mach.Inst{Form: f, Len: 32}, evex: e.evex && (!e.vex || r.IntN(2) == 0),
		used: map[mach.Reg]bool{}}
	if s.evex {
		s.in.Len = 64
	}
	if f == FixUp || f == FromHalves || f == ToHalves || f == VAnd || f == VOr || f == VXor || f == moveVector ||
		f == LoadVector[0] || f == StoreVector[0] || f == KBlend[0] || f == VBlend[1] {
		s.in.Len = max(16, s.in.Len>>r.IntN(3)) // these also serve scalars
	}
	for _, o := range e.operands {
		if o.place == 'A' || o.place == 'G' || o.place == 'M' && r.IntN(2) == 0 {
			s.text = append(s.text, s.memory(o))
			continue
		}
		reg, name := s.register(o.kind)
		if s.text = append(s.text, name); o.arg < 0 {
			s.in.Dst = reg
		} else {
			s.in.Args[o.arg] = reg
		}
	}
	if s.evex && strings.Contains(fmt.Sprint(s.text),
		"zmm") && (e.laneBytes != 0 || f != ShuffleBytes && r.IntN(2) == 0) || s.evex && e.laneBytes != 0 {
		s.in.Mask = mach.Physical(mach.Mask, 1+r.IntN(7))
		s.text[0] += fmt.Sprintf("{k%d}", s.in.Mask.Number())
		if s.in.Zero = f.Result == mach.Vec && e.laneBytes == 0 && r.IntN(2) == 0; s.in.Zero {
			s.text[0] += "{z}"
		}
	}
	if e.immBytes > 0 {
		// Above 31, so that no comparison is shown under another name.
		s.in.Imm = 32 + r.Int64N(1<<(8*e.immBytes-1)-33)
		s.text = append(s.text, fmt.Sprintf("%#x", s.in.Imm))
	}
	name, evexName, renamed := strings.Cut(e.name, "/")
	if renamed && fieldsOf(&s.in).needsEVEX {
		name = evexName
	}
	if e.lock {
		name = "lock " + name
	}
	return s.in, strings.TrimSpace(name + " " + strings.Join(s.text, ","))
}

func disassemble(t *testing.T, code []byte) (lines []string) {
	file := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(file, code, 0o666); err != nil {
		t.Fatal(err)
	}
	out, err := testenv.Command(t, "objdump", "-D", "-b", "binary", "-m", "i386:x86-64", "-M", "intel",
		"--no-show-raw-insn", file).Output()
	if err != nil {
		t.Fatal(err)
	}
	noise := regexp.MustCompile(`[A-Z]+ PTR |\+0x0\b|\{e?vex\} `)
	for line := range strings.Lines(string(out)) {
		if _, text, ok := strings.Cut(line, ":\t"); ok {
			lines = append(lines, strings.Join(strings.Fields(noise.ReplaceAllString(text, "")), " "))
		}
	}
	return lines
}

func TestEveryFormAgainstObjdump(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	a := &assembler{}
	var want []string
	for _, f := range forms {
		for range 40 {
			in, text := newSample(r, f)
			a.encode(in)
			want = append(want, text)
		}
	}
	got := disassemble(t, a.code)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("encoded %s, which objdump reads as %s", want[i], got[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("encoded %d instructions, and objdump reads %d", len(want), len(got))
	}
}

func TestJumpsAndPaddingAgainstObjdump(t *testing.T) {
	a := &assembler{}
	for _, nop := range nops {
		a.put([]byte(nop)...)
	}
	a.skipIf(Above, func() { a.encode(mach.Inst{Form: ret}) })
	a.jump(nil, 0x0F, 0x80+byte(Less))
	a.jump(nil, 0xE9)
	a.encode(mach.Inst{Form: CmpImm[0], Mem: mach.Mem{Base: mach.Pool, Disp: 24}, Imm: 1})
	want := "nop; xchg ax,ax; nop [rax]; nop [rax]; nop [rax+rax*1]; nop [rax+rax*1]; nop [rax]; nop [rax+rax*1]; " +
		"ja 0x27; ret; jl 0x2d; jmp 0x32; cmp [rip+0x10],0x1 # 0x4c"
	if got := strings.Join(disassemble(t, a.code), "; "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
