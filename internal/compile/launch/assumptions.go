package launch

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/bounds"
)

// Assumptions are the [Facts] that a variant chose to rely on.
type Assumptions struct {
	Guards Guards
	Proofs []Proof
	// Missed lists what failed in the facts, and would each have given better code.
	Missed []Guards
}

// Guard says that a parameter has none of the bits of Mask.
type Guard struct {
	Param int
	Mask  int64
}

// Guards must all pass.
type Guards []Guard

// Proof is the claims of a program that a variant relies on.
type Proof struct {
	Program *bounds.Program
	Proved  bounds.Set
}

// Pass tests the guards on the linked kernel's parameters.
func (guards Guards) Pass(params []int64) bool {
	return !slices.ContainsFunc(guards, func(g Guard) bool { return params[g.Param]&g.Mask != 0 })
}

// Hold reports whether a launch with these parameters may run the variant. It must not run concurrently.
func (a *Assumptions) Hold(params []int64) bool {
	fails := func(p Proof) bool { return !p.Proved.Within(p.Program.Run(params)) }
	return a.Guards.Pass(params) && !slices.ContainsFunc(a.Proofs, fails)
}

// Improvable reports whether a launch with these parameters would get better code from a variant of its own.
func (a *Assumptions) Improvable(params []int64) bool {
	return slices.ContainsFunc(a.Missed, func(guards Guards) bool { return guards.Pass(params) })
}
