package ir

import "slices"

// IsChoice reports whether v is a phi or a select.
func (v *Value) IsChoice() bool { return v.Op == OpPhi || v.Op == OpSelect }

// Options is the part of a phi's or a select's operands that it chooses from. It is nil for other values.
func (v *Value) Options() []*Value {
	switch v.Op {
	case OpPhi:
		return v.Args
	case OpSelect:
		return v.Args[1:]
	}
	return nil
}

// Choices lists v and all that it can stand for through phis and selects.
func (v *Value) Choices() []*Value {
	all := []*Value{v}
	if !v.IsChoice() {
		return all
	}
	listed := map[*Value]bool{v: true}
	for i := 0; i < len(all); i++ {
		for _, option := range all[i].Options() {
			if !listed[option] {
				all, listed[option] = append(all, option), true
			}
		}
	}
	return all
}

// Leaves lists those of v's choices that are neither a phi nor a select.
func (v *Value) Leaves() []*Value { return slices.DeleteFunc(v.Choices(), (*Value).IsChoice) }
