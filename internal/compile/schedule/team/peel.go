package team

import (
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/nest"
)

// peelToAlign takes the first turns out of a loop that starts just after the start of a row, so that the rest can load vectors.
//
//	for k := 1; k < n; k++ { f(x[k]) }    =>    f(x[1]); f(x[2]); f(x[3]); for k := 4; k < n; k++ { f(x[k]) }
func peelToAlign(u *pass.Unit, f *ir.Func) {
	steps := nest.Convert(f.Clone())
	probe := nest.NewProbe(steps, u.Typical)
	probe.Item[0] = 1
	peeled := map[int32]int64{} // by the ID of each of the loop's variables
	for _, s := range steps {
		if s.Loop != nil && isLong(s.Loop, probe) {
			turns := turnsToAlign(s.Loop, probe)
			for _, x := range s.Loop.Vars {
				peeled[x.Phi.ID] = turns
			}
		}
	}
	var d edit.Duplicator
	changed := false
	for _, l := range edit.Loops(f) {
		if len(l.Header.Phis()) == 0 {
			continue
		}
		pred := l.Preheader
		for range peeled[l.Header.Phis()[0].ID] {
			pred, changed = d.Divert(pred, l.Blocks).Blocks[l.Latch], true
		}
	}
	if changed {
		d.Repair(f)
		opt.Simplify(f)
		opt.ReassociateIndexes(f)
		opt.Simplify(f)
	}
}

// turnsToAlign is how many turns bring all the loop's walks through memory to the start of a vector, and
// leave a whole number of those. It is 0 if there is no such number, or the copies would be much code.
func turnsToAlign(l *nest.Loop, probe nest.Probe) (turns int64) {
	const mostCode = 100
	for v := range l.Values {
		if !v.Op.IsMemory() || probe.AlongTurns(l, v.Args[0]) != analysis.AccessBytes(v) {
			continue
		}
		bytes := analysis.AccessBytes(v)
		turns = probe.Of(l.Trips) % (thread.VectorBytes / bytes)
		if (probe.Of(v.Args[0])+turns*bytes)%thread.VectorBytes != 0 || turns*int64(l.Cost()) > mostCode {
			return 0
		}
	}
	return turns
}
