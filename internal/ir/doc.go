// Package ir is Sickle's intermediate form: typed SSA over scalars, with
// explicit memory in Go's own layout and a source position on every value.
//
// It has two levels, which share one op table.
//
// Portable IR is what the front end writes and a program embeds. Functions
// call one another, read captured variables through host pointers, and keep
// each run-time check as an op. It holds no Go types: see [Role] for what it
// records instead.
//
// A lowered kernel ([Func.Kernel] is set) is what a target reads. It is one
// function with no calls and no checks. Its control flow is reducible, its
// blocks are in the order of [Func.Order], no edge into a block with phis
// leaves a block that branches, and every memory access names its [Space].
//
// A pure op never traps, whatever its operands, so it may be evaluated early.
// Where its comment leaves a result unspecified, any bits will do.
package ir
