// Package ir is Sickle's intermediate form: typed SSA over scalars, with
// explicit memory in Go's own layout and a source position on every value.
//
// A function passes through the stages that [Stage] lists. They share one op
// table, one verifier, and a text and a binary form that keep every field.
//
// A pure op never traps, whatever its operands, so it may be evaluated early.
// Where its comment leaves a result unspecified, any bits will do.
package ir
