// Package ssawalk has the ways through go/ssa's functions that both flow and frontend take.
package ssawalk

import (
	"iter"

	"golang.org/x/tools/go/ssa"
)

// Instructions yields those of fn, but not those of the literals in it.
func Instructions(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, b := range fn.Blocks {
			for _, instr := range b.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}

// Enclosing is the declared function, or instance of one, that holds fn.
func Enclosing(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn
}
