package launch

import (
	"math/bits"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/ir"
)

// Arg is a parameter of a variant: a parameter of the linked kernel, or
// something that the host derives from one, so that no item has to.
type Arg struct {
	Param   int
	Derived Derivation
	Type    ir.Type // of the division or the index
	Signed  bool
	Data    int // for Readable: the slice's other parameter
}

// Derivation says what the host makes of a parameter.
type Derivation uint8

const (
	Itself Derivation = iota
	// These three divide by its magnitude, by the method of Granlund and Montgomery.
	Multiplier
	FirstShift
	SecondShift
	// For a slice's length, these two give an element that is always safe to
	// read. For an empty slice the panic record serves.
	Readable
	LastIndex
)

// Value is the argument, for those values of the linked kernel's parameters.
func (a *Arg) Value(params []int64) int64 {
	x := params[a.Param]
	switch {
	case a.Derived == Itself:
		return x
	case a.Derived == Readable && x == 0:
		return params[InputRecord]
	case a.Derived == Readable:
		return params[a.Data]
	case a.Derived == LastIndex && a.Type == ir.I32:
		return min(max(x-1, 0), bounds.MaxIndex)
	case a.Derived == LastIndex:
		return max(x-1, 0)
	}
	x = ir.Canonical(a.Type, x)
	if a.Signed && x < 0 {
		x = -x
	}
	d := max(1, ir.Unsigned(a.Type, x))
	log := int64(bits.Len64(d - 1))
	switch a.Derived {
	case FirstShift:
		return min(log, 1)
	case SecondShift:
		return max(log-1, 0)
	}
	m, _ := bits.Div64(uint64(1)<<log-d, 0, d)
	return int64(m>>(64-a.Type.Bits()) + 1)
}
