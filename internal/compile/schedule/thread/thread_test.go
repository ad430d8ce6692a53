package thread_test

import (
	"testing"

	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/test/irtest"
)

func TestShuffle(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		u := c.Unit()
		e := thread.NewEmitter(u, u.Func, 64, [3]int{2, 1, 1})
		x, p := u.Func.Params[c.Param("vx")], u.Func.Params[c.Param("vp")]
		e.Memory(ir.OpStore, edit.Global(x.Type.Cell()), p, e.Shuffle(e.Int(1), x)[0])
		e.Block.Return()
		opt.Simplify(u.Func)
		c.ListUnit(u)
	})
}
