package opt_test

import (
	"testing"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/test/irtest"
)

func onFunc(run func(*ir.Func)) func(*pass.Unit) { return func(u *pass.Unit) { run(u.Func) } }

var passes = map[string]func(*pass.Unit){
	"simplify":     func(*pass.Unit) {},
	"tidy":         onFunc(opt.Tidy),
	"canonicalise": onFunc(func(f *ir.Func) { opt.Canonicalise(f, false, false) }),
	"claims":       opt.ApplyClaims,
	"reprove":      proveAfterPromoting,
	"copies":       opt.CopyForwards,
	"shifts":       opt.ShareShifts,
	"words":        opt.MergeIntoWords,
	"constants":    opt.ApplyConstants,
	"arrays":       opt.UnrollAndPromote,
	"atomics":      opt.RelaxAtomics,
	"tallies":      opt.MarkTallies,
	"stores":       onFunc(opt.SinkStores),
	"ifconvert":    onFunc(opt.IfConvert),
	"rotate":       onFunc(opt.RotateLoops),
	"inductions":   onFunc(opt.MergeInductions),
	"addresses":    onFunc(opt.ReassociateIndexes),
	"hoist":        opt.Hoist,
	"memory":       opt.KeepInRegisters,
	"divide":       opt.DivideByMultiplying,
	"dividelanes":  opt.DivideAllButRows,
	"unroll":       opt.UnrollForLatency,
	"unrollrows":   opt.UnrollRowWalks,
	"vectorise":    opt.Vectorise,
	"unpack":       onFunc(opt.UnpackAfterJoins),
	"jam":          opt.UnrollAndJam,
	"speculate":    opt.SpeculateTileLoads,
	"raise":        onFunc(opt.RaiseOverBranches),
	"batch":        opt.BatchChecks,
	"batchclamp":   opt.BatchChecksClamping,
	"strength":     onFunc(opt.ReduceStrength),
	"sink":         onFunc(opt.Sink),
}

func TestPasses(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		u := c.Unit()
		passes[c.Pass](u)
		opt.Simplify(u.Func)
		c.ListUnit(u)
	})
}

func proveAfterPromoting(u *pass.Unit) {
	u.ProveMore = true
	opt.KeepInRegisters(u)
	opt.Prove(u, bounds.Options{})
}
