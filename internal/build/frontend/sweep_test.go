package frontend

import (
	"flag"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/sickle/sickle/internal/ir"
)

var allStd = flag.Bool("std", false, "sweep the whole standard library")

// Every function either compiles and verifies, or gets a diagnostic. What lies
// behind a refusal must verify too.
func TestStandardLibrary(t *testing.T) {
	pure := []string{"math", "math/bits", "math/cmplx", "unicode/utf8", "image/color"}
	patterns := append([]string{Devlib, "image", "math/rand/v2", "encoding/binary", "sort", "slices"}, pure...)
	if *allStd {
		patterns = []string{Devlib, "std"}
	}
	c, _ := load(t, false, patterns...)
	c.prog.Build()
	roots := map[*types.Package][]*Func{}
	for fn := range ssautil.AllFunctions(c.prog) {
		if pkg := packageOf(fn); isConcrete(fn) && fn.Name() != "init" && (fn.Blocks != nil || *allStd) {
			roots[pkg] = append(roots[pkg], c.static(fn))
			if fn.Blocks != nil && fn.Parent() == nil && !c.usesOwnBody(fn) {
				roots[pkg] = append(roots[pkg], c.original(fn))
			}
		}
	}
	checked := map[*Func]bool{}
	for _, funcs := range roots {
		u := c.reach(funcs, true)
		for _, f := range u.Funcs {
			if !checked[f] {
				checked[f] = true
				checkFunc(t, c, f)
			}
		}
		isStd := func(path string) bool { return !strings.HasPrefix(path, Module) }
		if *allStd && slices.ContainsFunc(u.Missing, isStd) {
			t.Errorf("missing sources: %v", u.Missing)
		}
	}
	t.Logf("%d functions", len(checked))

	for _, path := range pure {
		for name, member := range c.prog.ImportedPackage(path).Members {
			if fn, ok := member.(*ssa.Function); ok && token.IsExported(name) && name != "AppendRune" && name != "ModelFunc" {
				if u := c.Reach(c.static(fn)); u.Diagnostics != nil || u.Missing != nil {
					t.Errorf("%s does not compile: %v %v", fn, u.Diagnostics, u.Missing)
				}
			}
		}
	}
}

func checkFunc(t *testing.T, c *Compiler, f *Func) {
	if err := f.IR.Verify(); err != nil {
		t.Error(err)
	}
	for v := range f.IR.Values {
		if v.Pos == nil && f.Source != nil && f.Source.Syntax() != nil && f.IR.Results != nil {
			t.Errorf("%s: a %s has no position", f.Name, v.Op)
		}
		if v.Op == ir.OpRefuse && v.Text != ir.RecoverText && len(f.problems)+len(f.missing) == 0 {
			t.Errorf("%s is refused with no diagnostic", f.Name)
		}
		if v.Op == ir.OpCall {
			checkCall(t, f, v, c.funcs[uint64(v.Imm)].IR)
		}
	}
	for _, p := range f.problems {
		if strings.Contains(p.reason, "internal error") {
			t.Error(p.reason)
		}
	}
}

func checkCall(t *testing.T, caller *Func, call *ir.Value, callee *ir.Func) {
	if !slices.EqualFunc(call.Args, callee.Params, func(arg, param *ir.Value) bool { return arg.Type == param.Type }) {
		t.Errorf("%s: the arguments do not fit %s", caller.Name, callee.Name)
	}
}

// isConcrete reports whether fn has no type parameters left.
func isConcrete(fn *ssa.Function) bool {
	if fn.Parent() != nil {
		return isConcrete(fn.Parent())
	}
	if strings.HasPrefix(fn.Synthetic, "instantiation wrapper") || fn.TypeParams().Len() > len(fn.TypeArgs()) {
		return false
	}
	if isWrapper(fn) {
		spelled := fn.Signature.Recv()
		if len(fn.FreeVars) > 0 || spelled == nil {
			return false // reached from the function that makes it
		}
		return !hasTypeParameter(spelled.Type())
	}
	return true
}

func hasTypeParameter(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		isGeneric := t.TypeParams().Len() > t.TypeArgs().Len()
		return isGeneric || slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), hasTypeParameter)
	case interface{ Elem() types.Type }:
		return hasTypeParameter(t.Elem())
	}
	return false
}
