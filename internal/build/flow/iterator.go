package flow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
)

// MakesIterator reports whether a function of the standard library returns a literal that
// captures just its one argument. That literal cannot be rewritten, but a call can be bound in its place.
func MakesIterator(obj types.Object) bool {
	if f, ok := obj.(*types.Func); !ok || f.Pkg() == nil {
		return false
	}
	return stdlib.Lookup(stdlib.Name{Package: obj.Pkg().Path(), Member: obj.Name()}).Kind == stdlib.Iterator
}

func isLibraryIterator(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	return ok && call.Call.StaticCallee() != nil && MakesIterator(call.Call.StaticCallee().Object())
}

// reachedIterator records a call for which [MakesIterator] holds.
func (a *Analysis) reachedIterator(u use, t trail) {
	maker := u.value.(*ssa.Call).Call.StaticCallee()
	a.Declaring = append(a.Declaring, maker.Object().Pkg())
	if len(maker.AnonFuncs) != 1 { // its source has yet to be loaded
		return
	}
	for _, ref := range a.mentions[u] {
		a.found = append(a.found, Made{ref.Expr, u.in, maker.AnonFuncs[0], t.Goal})
	}
}
