package simd

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/target/simd/mach"
	"github.com/sickle/sickle/internal/target/simd/spmd"
)

// remarkOnLanes says how a vector form's main code carries out each access to global memory.
func (m *compilation) remarkOnLanes(f function) {
	if m.trace == nil {
		return
	}
	m.trace.Remark(m.kernel.Pos, pipeline.Vectorised, "%d items at a time", f.lanes)
	c := &Compiler{program: f.program, options: options{isa: m.isa}}
	for _, b := range f.program.Order {
		if f.program.Odds(b) < mach.Rare {
			continue
		}
		c.findBundles(b)
		for _, v := range b.Values {
			if v.Op.IsMemory() && v.Access.Space == ir.SpaceGlobal && v.Pos != nil {
				kind, detail := c.describeAccess(v)
				m.trace.Remark(pipeline.AccessPos(v), kind, "%s", detail)
			}
		}
	}
}

func (c *Compiler) describeAccess(v *ir.Value) (pipeline.Kind, string) {
	shape, size := c.program.Shape(v.Args[0]), v.Access.Cell.Size()
	if b := c.bundles[v]; b != nil {
		if bytes := b.high - b.low; bytes > 4 {
			return pipeline.NotVectorised, fmt.Sprintf("each lane moves %d bytes at once, %s", bytes, distance(shape))
		}
		size = 4
	}
	switch {
	case v.Op.IsAtomic() && v.Op != ir.OpAtomicLoad:
		return pipeline.NotVectorised, "an atomic op takes the lanes in turn"
	case shape == spmd.Uniform:
		return pipeline.Vectorised, "one access serves all lanes"
	case !c.isa.IsClose(shape.Stride, int(size)):
		return pipeline.NotVectorised, "it is a gather or a scatter, " + distance(shape)
	case shape.Kind == spmd.Likely:
		return pipeline.Vectorised, "where a test finds the lanes side by side"
	case shape.Stride == size:
		return pipeline.Vectorised, "the lanes are side by side"
	}
	return pipeline.Vectorised, "by shuffling, " + distance(shape)
}

func distance(s spmd.Shape) string {
	if s.Kind == spmd.Irregular {
		return "since neighbouring items are no constant distance apart"
	}
	return fmt.Sprintf("since neighbouring items are %d bytes apart", max(s.Stride, -s.Stride))
}
