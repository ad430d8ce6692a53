package opt

import (
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// These stand for what has moved, until the callers name the new places.

const (
	InputCount, InputOffset, InputGroupSize = launch.InputCount, launch.InputOffset, launch.InputGroupSize
	InputFirstGroup, InputConstants         = launch.InputFirstGroup, launch.InputConstants
	InputClaim, InputTicket, InputRecord    = launch.InputClaim, launch.InputTicket, launch.InputRecord
	InputOutput, NumInputs, LocalBase       = launch.InputOutput, launch.NumInputs, launch.LocalBase
	RecordBytes, RecordItem, RecordEntry    = launch.RecordBytes, launch.RecordItem, launch.RecordEntry
	OutputBytes, OutputHeader, LostSite     = launch.OutputBytes, launch.OutputHeader, launch.LostSite
	Multiplier, FirstShift, SecondShift     = launch.Multiplier, launch.FirstShift, launch.SecondShift
)

type (
	Slice   = launch.Slice
	Site    = launch.Site
	Operand = launch.Operand
	Lowered = launch.Lowered
)

var (
	Rebuild, Expand, Inline, ID, MakeReducible = edit.Rebuild, edit.Expand, edit.Inline, edit.ID, edit.MakeReducible
	InputInfo, ItemOfGroup, InSpace            = launch.InputInfo, launch.ItemOfGroup, launch.InSpace
	Size, Settle                               = analysis.Size, Canonicalise
)

func ReturnTo(join, from *ir.Block, values []*ir.Value) []*ir.Value {
	return edit.JumpWith(from, join, values)
}
