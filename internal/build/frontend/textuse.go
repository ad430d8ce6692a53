package frontend

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
)

// textUse is the most that is asked of a [text].
type textUse uint8

const (
	onDevice textUse = iota // it must be a string
	forPrint                // the host may make it
	forPanic                // and a hint will do for what the host cannot be sent
)

// formatting runs emit, which makes text for that use.
func (s *builder) formatting(use textUse, emit func() value) value {
	outer := s.textUse
	s.textUse = use
	x := emit()
	s.textUse = outer
	return x
}

// keepOrRender makes the string v at once, unless it is only a part of a message or of a longer string.
func (s *builder) keepOrRender(v ssa.Value, x value) value {
	if all := users(v); len(all) == 1 && every(x.text.pieces, piece.isString) {
		if sum, ok := all[0].(*ssa.BinOp); ok && sum.Op == token.ADD && sum.Block() == s.current {
			return x
		}
	}
	if s.textUseOf(v) != onDevice {
		return x
	}
	return value{parts: s.render(x.text.pieces)}
}

// textUseOf follows a string, an error, or an interface that holds one, to all that is done with it.
func (s *builder) textUseOf(v ssa.Value) textUse {
	if t := v.Type(); !is(t, types.IsString) && !types.IsInterface(t) {
		return onDevice
	}
	use := s.followText(v, map[ssa.Value]bool{})
	if use == forPanic && s.isRecovering() {
		return forPrint // recover may read it
	}
	return use
}

func (s *builder) followText(v ssa.Value, seen map[ssa.Value]bool) textUse {
	use := forPanic
	if !seen[v] {
		seen[v] = true
		for _, user := range users(v) {
			use = min(use, s.textUseBy(user, v, seen))
		}
	}
	return use
}

func (s *builder) textUseBy(user ssa.Instruction, v ssa.Value, seen map[ssa.Value]bool) textUse {
	switch user := user.(type) {
	case *ssa.Panic:
		return forPanic
	case *ssa.Return:
		if s.ending != nil && user.Parent() == s.fn {
			return forPanic
		}
	case *ssa.MakeInterface, *ssa.ChangeInterface:
		return s.followText(user.(ssa.Value), seen)
	case *ssa.BinOp:
		if user.Op == token.ADD {
			return s.followText(user, seen)
		}
	case *ssa.Phi:
		if s.pathsToPanic(user.Block(), maxForks) <= maxForks {
			return s.followText(user, seen)
		}
	case *ssa.Store:
		if call := variadicCallOf(user); call != nil && isFormatter(call) {
			return s.textUseBy(call, nil, seen)
		}
	case *ssa.Call:
		return s.textUseInCall(user, v, seen)
	}
	return onDevice
}

func (s *builder) textUseInCall(call *ssa.Call, v ssa.Value, seen map[ssa.Value]bool) textUse {
	if name := builtinName(call); name == "print" || name == "println" {
		return forPrint
	}
	fn, _ := call.Call.Value.(*ssa.Function)
	if fn == nil {
		return onDevice
	}
	i := slices.Index(call.Call.Args, v)
	switch kind := s.c.standInFor(fn).Kind; {
	case kind.Formats() && i == 0: // it is the format
	case kind == stdlib.Print, kind == stdlib.LogFatal:
		return forPrint
	case kind == stdlib.Format, kind == stdlib.Verb:
		return s.followText(call, seen)
	case s.c.usesOwnBody(fn) && s.c.hasBody(fn):
		return s.followText(fn.Params[i], seen)
	}
	return onDevice
}

// variadicCallOf is the call whose variadic argument a store sets, if it sets one.
func variadicCallOf(store *ssa.Store) (call *ssa.Call) {
	if array, ok := baseOf(store.Addr).(*ssa.Alloc); ok && isVarargs(array) {
		for _, user := range users(array) {
			if whole, ok := user.(*ssa.Slice); ok {
				call, _ = users(whole)[0].(*ssa.Call)
			}
		}
	}
	return call
}
