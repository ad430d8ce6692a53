package build

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/frontend"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
)

// Kernel is a function that can be the body of a launch.
type Kernel struct {
	Name     string
	Program  abi.Program
	ID       uint64
	Kind     ir.LaunchKind
	Group    [3]int   // the size that ForGroups is given, if that is a constant
	Captures []string // as name@offset
	Known    *link.Known
}

// Kernels compiles the packages' kernels, but for those inside package algo,
// which are of no use without its host code. It gives [Problems] as a build would.
func (b *Build) Kernels(ctx context.Context) ([]Kernel, error) {
	var (
		kernels  []Kernel
		problems Problems
		roots    = roots(b.graph)
	)
	err := compile(ctx, b.graph, roots, func(u *unit) error {
		contents, err := u.pack()
		if err != nil {
			return err
		}
		program := abi.Open(contents)
		problems = append(problems, u.problems(program)...)
		for _, v := range u.values {
			if v.err != nil || v.isAlgos() && v.site.Source.DepOnly {
				continue
			}
			for _, goal := range v.goals {
				known := slices.ContainsFunc(kernels, func(k Kernel) bool { return k.ID == v.id && k.Kind == goal.Kind })
				if goal.Kind != ir.NoLaunch && !known {
					k := Kernel{Name: v.code.Name, Program: program, ID: v.id, Kind: goal.Kind, Group: v.groupSize()}
					k.Known = u.describe(&k, v, "", map[*value]*link.Known{})
					kernels = append(kernels, k)
				}
			}
		}
		return nil
	})
	return kernels, errors.Join(err, b.compileErrors(roots), problems.err())
}

// describe adds to a kernel the captures of a value, and of the local funcs among those, whose names start with theirs.
func (u *unit) describe(k *Kernel, v *value, prefix string, seen map[*value]*link.Known) *link.Known {
	if seen[v] != nil {
		return seen[v]
	}
	known := &link.Known{ID: v.id, Words: map[int64]*link.Known{}}
	seen[v] = known
	for _, c := range u.compiler.DescribeClosure(v.fn) {
		name := prefix + c.Name
		if c.ByAddress {
			name = "&" + name
		}
		k.Captures = append(k.Captures, fmt.Sprint(name, "@", c.Offset))
		i := slices.IndexFunc(u.values, func(other *value) bool { return other.fn == c.Func && other.err == nil })
		if i < 0 {
			continue
		}
		inner := u.describe(k, u.values[i], prefix+c.Name+".", seen)
		if c.ByAddress {
			inner = &link.Known{Words: map[int64]*link.Known{0: inner}}
		}
		known.Words[c.Offset] = inner
	}
	return known
}

// groupSize is the constant size that a call of ForGroups passes with the value, or zero.
func (v *value) groupSize() [3]int {
	for _, goal := range v.goals {
		if goal.Kind == ir.ForGroups && goal.Launch != nil {
			const size = 2 // after the queue and the count of groups
			return constantRange(goal.Launch.Common().Args[size])
		}
	}
	return [3]int{}
}

// constantRange evaluates a call of sickle.Size with constants. Anything else gives zero.
func constantRange(v ssa.Value) (none [3]int) {
	call, ok := v.(*ssa.Call)
	if !ok || call.Call.StaticCallee() == nil || call.Call.StaticCallee().String() != Module+".Size" {
		return none
	}
	rest, _, ok := frontend.Packed(call.Call.Args[1])
	if !ok || len(rest) > 2 {
		return none
	}
	size := [3]int{1, 1, 1}
	for d, arg := range append([]ssa.Value{call.Call.Args[0]}, rest...) {
		c, ok := arg.(*ssa.Const)
		if !ok || c.Int64() < 1 {
			return none
		}
		size[d] = int(c.Int64())
	}
	return size
}
