package flow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
)

// MakesClosure reports whether a function of the standard library returns a literal that
// depends on just its one argument. That literal cannot be rewritten, but a call can be bound in its place.
func MakesClosure(obj types.Object) bool {
	if f, ok := obj.(*types.Func); !ok || f.Pkg() == nil {
		return false
	}
	kind := stdlib.Lookup(stdlib.Name{Package: obj.Pkg().Path(), Member: obj.Name()}).Kind
	return kind == stdlib.Iterator || kind == stdlib.Memo
}

func isLibraryClosure(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	return ok && call.Call.StaticCallee() != nil && MakesClosure(call.Call.StaticCallee().Object())
}

// reachedLibraryClosure records a call for which [MakesClosure] holds.
func (a *Analysis) reachedLibraryClosure(u use, t trail) {
	maker := u.value.(*ssa.Call).Call.StaticCallee()
	a.Declaring = append(a.Declaring, maker.Object().Pkg())
	if maker.Pkg != nil {
		maker.Pkg.Build()
	}
	if len(maker.AnonFuncs) != 1 { // its source has yet to be loaded
		return
	}
	for _, ref := range a.mentions[u] {
		a.found = append(a.found, Made{ref.Expr, u.in, maker.AnonFuncs[0], t.Goal})
	}
}
