package edit_test

import (
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/test/irtest"
)

func TestEdits(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		f := c.Func
		switch c.Pass {
		case "merge":
			edit.MergeBlocks(f)
		case "dead":
			edit.RemoveDead(f)
		case "loops":
			for _, l := range edit.Loops(f) {
				c.Say("loop with %d ways in", len(l.Header.Preds))
			}
		case "reducible", "split":
			edit.MakeReducible(f, map[string]int{"split": 4}[c.Pass])
			c.Say("reducible %t", f.Flow().Reducible)
		case "return":
			edit.SingleReturn(f)
		case "edges":
			edit.SplitPhiEdges(f)
		case "peel":
			var d edit.Duplicator
			l := edit.Loops(f)[0]
			d.Divert(l.Preheader, l.Blocks)
			d.Repair(f)
		case "inline":
			edit.Expand(f, analysis.Is(ir.OpPopcount), func(b *ir.Builder, v *ir.Value) *ir.Value {
				return edit.Inline(b, c.Funcs[1], v.Args)[0]
			})
		case "narrow":
			n := edit.NewNarrower(f)
			f.Entry().Args[0], f.Results[0] = n.Low(f.Entry().Args[0]), ir.I32
			n.Place()
			edit.RemoveDead(f)
		}
		f.Order()
		c.List(f)
	})
}
