package pass

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
)

// Answer is what the launch's facts say to a question. A heuristic reads Holds,
// and costs the variant nothing. Code whose rightness depends on it calls [Unit.Assume].
type Answer struct {
	Holds bool
	// guards are what a yes rests on, or what would turn a no into a yes, if anything would.
	guards launch.Guards
}

// And holds if both do.
func (a Answer) And(b Answer) Answer {
	switch {
	case a.Holds == b.Holds && (a.Holds || a.guards != nil && b.guards != nil):
		return Answer{a.Holds, slices.Concat(a.guards, b.guards)}
	case a.Holds:
		return b
	case b.Holds:
		return a
	}
	return Answer{}
}

// Or holds if either does.
func (a Answer) Or(b Answer) Answer {
	if a.Holds || !b.Holds && a.guards != nil {
		return a
	}
	return b
}

// KnownZero answers whether param&mask == 0.
func (u *Unit) KnownZero(param int, mask int64) Answer {
	if u.Bits == nil {
		return Answer{}
	}
	return Answer{u.Bits[param]&mask == 0, launch.Guards{{Param: param, Mask: mask}}}
}

// Assume reports whether the answer holds. A yes adds its guards to the variant. A no is missed.
func (u *Unit) Assume(a Answer) bool {
	if !a.Holds {
		u.Miss(a)
		return false
	}
	for _, g := range a.guards {
		if !slices.Contains(u.Guards, g) {
			u.Guards = append(u.Guards, g)
		}
	}
	return true
}

// Miss notes that the code is the worse for a no. A launch for which it is a yes may then get a variant of its own.
func (u *Unit) Miss(a Answer) {
	noted := func(guards launch.Guards) bool { return slices.Equal(guards, a.guards) }
	if !a.Holds && a.guards != nil && !slices.ContainsFunc(u.Missed, noted) {
		u.Missed = append(u.Missed, a.guards)
	}
}

// Prove returns the claims about the code as it is now that hold for the typical
// launch, and assumes them. The facts must allow ProveMore.
func (u *Unit) Prove(options bounds.Options) []bounds.Claim {
	options.Count = launch.CountOf
	options.Unknown = func(param *ir.Value) bool { return u.Args[param.Imm].Derived != launch.Itself }
	program := bounds.Analyse(u.Func, options)
	proved := slices.Clone(program.Run(u.Typical))
	u.Proofs = append(u.Proofs, launch.Proof{Program: program, Proved: proved})
	return program.ClaimsIn(proved)
}
