// Package analysis answers questions about IR, and never changes it: which
// values are uniform, how addresses move, how loops count and reduce, which
// blocks are cold, and what code costs. The linker, the optimiser and the
// targets share it. Tables that it returns are indexed by ID.
package analysis
