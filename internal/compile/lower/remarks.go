package lower

import (
	"strings"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// NumberChecks lists the linked kernel's checks, if remarks are wanted. Each
// keeps its number wherever passes copy it, so [Messages] can tell which are left.
func NumberChecks(u *pass.Unit) {
	if u.Trace == nil {
		return
	}
	provable := map[bounds.Claim]bool{}
	if u.Prover != nil {
		for _, claim := range u.Prover.Claims {
			provable[claim] = true
		}
	}
	loaded := analysis.Dependents(u.Func, func(v *ir.Value) bool { return v.Op.IsMemory() })
	for v := range u.Func.Values {
		if v.Op != ir.OpCheck {
			continue
		}
		why := "the compiler cannot bound its operands"
		switch {
		case v.Args[0].IsConst():
			why = "the code that leads here may run"
		case loaded[v.Args[0].ID]:
			why = "it depends on data in memory"
		case provable[bounds.Claim{Value: v.ID, Kind: bounds.Holds}]:
			why = "the launch's values do not rule it out"
		}
		u.Checks = append(u.Checks, pass.Check{Pos: v.Pos, Name: checkName(v.Msg), WhyKept: why})
		v.Site = int32(len(u.Checks))
	}
}

// remarkOnChecks says of each numbered check whether some copy of it is left.
func remarkOnChecks(u *pass.Unit) {
	kept := map[int]bool{}
	for v := range u.Func.Values {
		if v.Op == ir.OpCheck {
			kept[int(v.Site)-1] = true
		}
	}
	for i, check := range u.Checks {
		if kept[i] {
			u.Remark(check.Pos, pipeline.Checked, "%s, since %s", check.Name, check.WhyKept)
		} else {
			u.Remark(check.Pos, pipeline.Proved, "no %s", check.Name)
		}
	}
}

// checkName is the start of a check's message, up to its first operand.
func checkName(msg ir.Message) string {
	if len(msg) == 0 || msg[0].Style != ir.StyleText && msg[0].Style != ir.StyleBounds {
		return "panic"
	}
	name, _, _ := strings.Cut(msg[0].Format, "%")
	if _, short, ok := strings.Cut(name, "invalid memory address or "); ok {
		return short
	}
	return strings.TrimRight(name, " [:")
}
