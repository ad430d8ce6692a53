package ir

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
)

// portable uses every field that a value has.
const portable = `func "main.f[\"x\"]" id=0xfedcba9876543210 (v0:ptr "closure", v1:i64 "n") (f32, bool) @ "a b.go" 3 1 "main.f" {
b0:
	v2:ptr = alloca size=16 text="x"
	v3:ptr = load v0 size=4 cell=ptr role=elements nested @ "a b.go" 4 2 "main.g" pkg="example.com/m" @ "a b.go" 9 5 "main.f"
	v4:void = call v0 v1 imm=-5 text="main.h"
	v5:f32 = result v4 imm=1
	jump b1
b1: b2 b0
	v6:i64 = phi v10 i64(-9223372036854775808)
	v7:bool = lts v6 v1
	branch v7 b2 b3
b2:
	check v7 v6 v3 v1 [bounds "[%d]\n[%d]" int] [print "" string]
	v9:i32 = atomicadd v2 i32(-1) cell=i32 ordered
	v10:i64 = add v6 i64(1)
	jump b1
b3:
	v11:f32 = fma v5 f32(#7fc00001) f32(-0)
	return v11 bool(1)
}
`

const linking = `func "main.k" id=0x0 (v0:ptr "f" cell=ptr role=func) () linking for1 {
b0:
	v1:i64 = load v0 cell=i64 role=code
	v2:i64 = except v1 i64(5) i64(6)
	v3:void = calldynamic v2 v0 site=3
	guard v1 i64(5) site=4
	return
}
`

const linked = `func "main.k" id=0x0 (v0:ptr "m" cell=ptr role=elements nested, v1:i64 "least" cell=i64 role=len) () linked for2 {
b0:
	v2:i64 = load v0 imm=1 cell=i64 space=global role=len class=7
	v3:ptr = alloca size=8
	store v3 v2 cell=i64 space=private class=8
	return
}
`

var (
	specialised = strings.Replace(linked, "linked for2", "specialised for2 kernel 8 8 1 frame=0", 1)
	addressed   = strings.Replace(lowered, "forgroups", "addressed forgroups", 1)
	everyStage  = []string{portable, linking, linked, specialised, addressed, lowered}
)

const lowered = `func "main.k" id=0x0 (v0:ptr "y") () forgroups kernel 32 8 1 frame=16 fastmath mingroups=2 {
b0:
	v1:i32 = localid imm=1
	v2:ptr = index v0 v1 imm=16
	v3:void = loadvec v2 imm=2 cell=f64 space=global readonly
	v4:f64 = result v3 imm=1
	storevec i32(0) v4 f64(+Inf) imm=2 cell=f64 space=private
	abort
}
`

func parseOne(t testing.TB, text string) *Func {
	t.Helper()
	funcs, err := Parse(text)
	if err != nil || len(funcs) != 1 {
		t.Fatalf("got %d functions and the error %v", len(funcs), err)
	}
	return funcs[0]
}

func TestFormsRoundTrip(t *testing.T) {
	for stage, text := range everyStage {
		f := parseOne(t, text)
		if f.Stage != Stage(stage) {
			t.Errorf("got the stage %v, want %v", f.Stage, Stage(stage))
		}
		decoded, err := Decode(f.Encode())
		if err != nil {
			t.Fatal(err)
		}
		saved := parseOne(t, "\uFEFF// as an editor may save it\r\n"+strings.ReplaceAll(text, "\n", "\r\n"))
		for form, g := range map[string]*Func{"parsed": f, "decoded": decoded, "cloned": f.Clone(), "saved on Windows": saved} {
			if got := g.String(); got != text {
				t.Errorf("%s, it prints as\n%s\nwant\n%s", form, got, text)
			}
		}
	}
}

func TestBrokenFunctionsAreRefused(t *testing.T) {
	for _, c := range []struct{ in, old, new, want string }{
		{portable, "add v6 i64(1)", "add v6 i32(1)", "do not fit"},
		{portable, "fma v5", "fma v11", "does not dominate"},
		{portable, "return v11 bool(1)", "return v11", "wrong operands"},
		{portable, "lts v6 v1", "lts v10 v1", "does not dominate"},
		{portable, "b1: b2 b0", "b1: b2", "does not list it"},
		{portable, "v6 v3 v1 [", "v6 v3 [", "message does not fit"},
		{portable, "v9:i32 = atomicadd v2 i32(-1) cell=i32", "v9:i32 = atomicadd v2 i32(-1) cell=u8", "cell"},
		{portable, "jump b1\nb3", "jump b9\nb3", "not defined"},
		{portable, "= lts", "= less", `line 10: unknown op "less"`},
		{lowered, " space=global", "", "do not fit"},
		{lowered, "v1:i32 = localid", "v1:i32 = globalid", "not in the stage lowered"},
		{portable, "add v6 i64(1)", "add v6 i64(1) size=1", "a field that its op does not use"},
		{portable, "load v0 size=4", "load v0 imm=1 size=4", "a bound on a load"},
		{portable, "imm=-5", "imm=-5 site=1", "before linking"},
		{linking, "linking for1", "", "not in the stage portable"},
		{linking, "linking", "linked", "not in the stage linked"},
		{linking, "guard v1 i64(5)", "guard v1 v1", "does not fit"},
		{linked, "imm=1", "imm=2", "its bound is no parameter"},
		{linked, "linked", "specialised", "does not go with the stage"},
		{specialised, "specialised", "addressed", "not in the stage addressed"},
		{specialised, "store v3", "store i32(0)", "do not fit"},
		{lowered, "result v3 imm=1", "result v3 imm=2", "immediate"},
		{lowered, "}\n", "", "missing }"},
	} {
		if _, err := Parse(strings.Replace(c.in, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q for %q: got %v, want an error with %q", c.new, c.old, err, c.want)
		}
	}
}

func TestTruncatedBinaryIsAnError(t *testing.T) {
	data := parseOne(t, portable).Encode()
	for n := range data {
		if _, err := Decode(data[:n]); err == nil || !strings.Contains(err.Error(), "offset") {
			t.Fatalf("%d of %d bytes: got %v, want an error with an offset", n, len(data), err)
		}
	}
	data[0] += 2
	if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("another version: got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, text := range everyStage {
		f.Add(parseOne(f, text).Encode())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := Decode(data)
		if err != nil {
			return
		}
		again, err := Decode(decoded.Encode())
		if err != nil || !bytes.Equal(again.Encode(), decoded.Encode()) {
			t.Fatalf("it changes on the way back (%v):\n%s", err, decoded)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(portable)
	f.Add(lowered)
	f.Fuzz(func(t *testing.T, text string) {
		funcs, _ := Parse(text)
		for _, parsed := range funcs {
			if err := parsed.Verify(); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// A command and a library fit if their versions are equal, so whatever renumbers
// something in the binary form must come with a new version, and a new digest here.
func TestVersionFollowsTheNumbering(t *testing.T) {
	digests := map[int]string{3: "41267db49f491ae4", 4: "ae994ceb356c1d27", 5: "b670e77af3ee497b", 6: "e4b9cdc40c11f620",
		7: "87b5dc462d3a7057", 8: "3666b04b4878529c", 9: "80168e9eeb7328fc"}
	var numbering strings.Builder
	for _, op := range ops {
		fmt.Fprintln(&numbering, op.name, op.shape)
	}
	fmt.Fprintln(&numbering, typeNames, cellNames, spaceNames, roleNames, flagNames, stageNames, launchNames,
		exitNames, styleNames, argNames)
	numbering.Write(parseOne(t, portable).Encode())
	if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(numbering.String()))); got != digests[Version] {
		t.Errorf("the binary form has the digest %s, and version %d had %q", got, Version, digests[Version])
	}
}

func TestDeepCallsEncodeInLinearSpace(t *testing.T) {
	const depth = 2000
	b := Builder{Block: NewFunc("deep").Entry()}
	for line := range depth {
		b.Pos = &Pos{File: "a.go", Line: line, Caller: b.Pos}
		b.Op(OpBarrier)
	}
	if n := len(b.Block.Func.Encode()); n > 30*depth {
		t.Errorf("%d values, each one call deeper, take %d bytes", depth, n)
	}
}
