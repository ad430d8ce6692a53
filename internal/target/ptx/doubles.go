package ptx

import (
	"fmt"
	"io"
	"strings"

	"github.com/sickle/sickle/internal/ir"
)

// doubleTable keeps float64 constants in constant memory. An instruction has room for only the high half of
// one, and ptxas builds any other with two moves at each use, where a load takes one.
type doubleTable struct {
	literals []string
	places   map[int64]int // by bits
}

// maxDoubles keeps the table within a compute unit's nearest cache of constants.
const maxDoubles = 256

// double is the operand for a float64 with those bits.
func (e *emitter) double(bits int64) string {
	t, literal := &e.doubles, fmt.Sprintf("0d%016X", uint64(bits))
	place, listed := t.places[bits]
	if uint32(bits) == 0 || !listed && len(t.literals) == maxDoubles {
		return literal
	} else if !listed {
		place = len(t.literals)
		t.places[bits], t.literals = place, append(t.literals, literal)
	}
	return e.compute(ir.F64, "ld.const.f64", fmt.Sprintf("[doubles+%d]", 8*place))
}

func (t *doubleTable) declare(w io.Writer) {
	if t.literals != nil {
		fmt.Fprintf(w, ".const .align 16 .f64 doubles[%d] = {%s};\n", len(t.literals), strings.Join(t.literals, ", "))
	}
}
