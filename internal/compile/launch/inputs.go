package launch

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// The inputs are the first parameters of a linked kernel, and describe the
// launch. These four are each the X of three.
const (
	InputCount      = 3 * iota // of items; for ForGroups, of groups
	InputOffset                // the Offset option
	InputGroupSize             // for ForGroups
	InputFirstGroup            // of this grid, when a launch takes several
)

const (
	InputConstants = InputFirstGroup + 3 + iota // the address of Lowered.Constants
	InputClaim                                  // the word that a panicking item swaps Ticket into
	InputTicket
	InputRecord
	InputOutput
	NumInputs
)

// InputInfo is an input's name and type.
func InputInfo(i int) (string, ir.Type) {
	switch {
	case i < InputConstants:
		return fmt.Sprintf("%s.%c", [...]string{"count", "offset", "groupsize", "firstgroup"}[i/3], 'x'+i%3), ir.I64
	case i == InputTicket:
		return "ticket", ir.I32
	}
	return [...]string{"constants", "claim", "", "record", "output"}[i-InputConstants], ir.Ptr
}

// ItemOfGroup appends an item's index in a ForGroups launch, before the offset is added.
// That of a For launch is a linked kernel's GlobalID.
func ItemOfGroup(b *ir.Builder, t ir.Type, dim int) *ir.Value {
	size := edit.Resize(b, b.Block.Func.Params[InputGroupSize+dim], t)
	first := b.Op(ir.OpMul, edit.ID(b, ir.OpGroupID, t, dim), size)
	return b.Op(ir.OpAdd, first, edit.ID(b, ir.OpLocalID, t, dim))
}

// CountOf is the parameter of a linked kernel that an ID stays below.
func CountOf(id *ir.Value) *ir.Value {
	if id.Op == ir.OpLocalID {
		return id.Block.Func.Params[InputGroupSize+id.Imm]
	}
	return id.Block.Func.Params[InputCount+id.Imm]
}
