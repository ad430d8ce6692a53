// Package edit is the toolkit for changing IR: rebuilding blocks, building
// branches and loops, copying and inlining code, and repairing SSA form. The
// linker, the optimiser and the targets share it.
package edit
