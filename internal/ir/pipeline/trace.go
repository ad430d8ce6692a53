package pipeline

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
)

// Trace follows one compilation. A nil one keeps nothing, and passes may then skip the work of explaining.
type Trace struct {
	// Dump, if it is not nil, is given the code after each pass.
	Dump func(pass string, f *ir.Func)
	// Remarks are in the order in which they were made. None is repeated.
	Remarks []Remark

	pass string // that is running
	made map[Remark]bool
}

// Remark is what a pass did to the expression at a place, or why it did not.
type Remark struct {
	Pass   string
	Pos    *ir.Pos // may be nil
	Kind   Kind
	Detail string
}

// Kind is a remark's verdict.
type Kind string

const (
	Proved        Kind = "proved" // a check is gone
	Checked       Kind = "checked"
	Scheduled     Kind = "scheduled" // at the kernel's own position, as NotTiled is
	NotTiled      Kind = "not tiled"
	Shared        Kind = "shared" // threads share the turns of a loop
	Unrolled      Kind = "unrolled"
	NotUnrolled   Kind = "not unrolled"
	Vectorised    Kind = "vectorised"
	NotVectorised Kind = "not vectorised"
	Localised     Kind = "localised" // an access goes through local memory
)

// Remark adds a remark of the running pass.
func (t *Trace) Remark(pos *ir.Pos, kind Kind, format string, args ...any) {
	if t == nil {
		return
	} else if t.made == nil {
		t.made = map[Remark]bool{}
	}
	if r := (Remark{t.pass, pos, kind, fmt.Sprintf(format, args...)}); !t.made[r] {
		t.made[r], t.Remarks = true, append(t.Remarks, r)
	}
}

// AccessPos is where an access's element is named.
func AccessPos(access *ir.Value) *ir.Pos {
	address := access.Args[0]
	for address.Op == ir.OpOffset {
		address = address.Args[0]
	}
	at, own := address.Pos, access.Pos
	if address.Op != ir.OpIndex || at == nil || own == nil {
		return own
	} else if at.File == own.File && at.Line == own.Line {
		return at
	}
	return own
}
