// Package simdtest shows which instructions a machine of package simd picks. It runs
// none of them, so it serves for every instruction set on any processor.
package simdtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/plugintest"
)

// recorder notes the forms that reach an encoder.
type recorder struct {
	mach.ISA
	forms map[*mach.Form]bool
}

func (r recorder) Encode(blocks []*mach.Block, constants []byte, below int) []byte {
	for _, b := range blocks {
		for _, in := range b.Insts {
			if in.Form != mach.CopyForm {
				r.forms[in.Form] = true
			}
		}
	}
	return r.ISA.Encode(blocks, constants, below)
}

// formsOf is the set of forms in the scalar and the vector code of some kernels.
func formsOf(t *testing.T, isa simd.ISA, kernels ...*ir.Func) map[*mach.Form]bool {
	r := recorder{isa.ISA, map[*mach.Form]bool{}}
	isa.ISA = r
	for _, kernel := range kernels {
		if _, err := simd.Target(&isa).Generate(kernel, nil); err != nil {
			t.Fatal(err)
		}
	}
	return r.forms
}

// AllForms is the set of forms that it takes to compile kernels with every op and every kind of access.
func AllForms(t *testing.T, isa *simd.ISA) map[*mach.Form]bool {
	return formsOf(t, *isa, plugintest.Kernels(simd.Target(isa))...)
}

// Case is some IR, and what an instruction set should make of it.
type Case struct {
	ISA *simd.ISA
	// Code has semicolons between its lines, and ends by giving vresult a value. It may use
	// the I32s vi and vj and the F32s vx and vy, which vary, and the parameters vp and vn.
	Code        string
	Want, Avoid []*mach.Form
}

const kernel = `func "case" (vp:ptr, vn:i32) () kernel 256 1 1 {
b0:
	vid:i32 = localid
	vown:ptr = index vp vid imm=4
	vnext:ptr = offset vown imm=1024
	vi:i32 = load vown cell=i32 space=global
	vj:i32 = load vnext cell=i32 space=global
	vx:f32 = bitcast vi
	vy:f32 = bitcast vj
	%s
	store vown vresult cell=%s space=global
	return
}`

// Run compiles each case, and looks for its forms.
func Run(t *testing.T, cases []Case) {
	for _, c := range cases {
		_, resultType, _ := strings.Cut(c.Code, "vresult:")
		text := fmt.Sprintf(kernel, strings.ReplaceAll(c.Code, ";", "\n"), strings.Fields(resultType)[0])
		forms := formsOf(t, *c.ISA, irtest.Parse(t, text))
		for _, f := range slices.Concat(c.Want, c.Avoid) {
			if want := slices.Contains(c.Want, f); forms[f] != want {
				t.Errorf("%s, for %s: has %q is %t, want %t", c.ISA.Name, c.Code, f.Encoding, forms[f], want)
			}
		}
	}
}
