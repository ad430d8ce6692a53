// Package opt holds the passes that improve code without deciding where it
// runs. Those that take a function alone also serve the linker. Each pass may
// leave dead code and constant branches, for [Simplify] to remove.
package opt

import "github.com/sickle/sickle/internal/ir"

// Tidy simplifies f and puts its variables in registers, until neither finds more to do.
func Tidy(f *ir.Func) {
	Simplify(f)
	for promote(f) || forwardClosures(f) || threadJumps(f) || branchesToChecks(f) {
		Simplify(f)
	}
}

// Canonicalise ends linking. It contracts floats, which must happen once for a
// kernel so that all its variants round alike, and gives loops the form that proofs need.
func Canonicalise(f *ir.Func, fastMath, strictMath bool) {
	ifConvert(f, func(*ir.Value) int { return 4 })
	if fastMath {
		approximate(f)
		Simplify(f)
	}
	if strictMath {
		roundExactly(f)
	} else {
		contractFloats(f)
	}
	rewriteInductions(f)
	Simplify(f)
}
