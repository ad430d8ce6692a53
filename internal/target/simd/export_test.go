package simd

import (
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// EmitForm compiles one form of a kernel, whatever it costs. With 0 registers it is scalar.
func EmitForm(kernel *ir.Func, isa *ISA, registers, maskLane int) []byte {
	m := &Module{Header: Header{Divisible: spmd.Divisible(kernel), Loops: true}}
	lanes := max(1, registers*isa.VectorBytes/4)
	program, err := spmd.Vectorise(kernel, lanes, nil)
	if err != nil {
		panic(err)
	}
	m.add(lower(program, options{isa: isa, Lanes: lanes, maskLane: maskLane}), kernel)
	return m.encode()
}
