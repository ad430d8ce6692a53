package lower_test

import (
	"testing"

	"github.com/sickle/sickle/internal/compile/lower"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/test/irtest"
)

type passes = []func(*pass.Unit)

// Each pass runs after those whose work it needs.
var pipelines = map[string]passes{
	"number":   {lower.NumberChecks, opt.ApplyClaims, lower.NoteItems, lower.Messages},
	"items":    {lower.NoteItems},
	"polls":    {lower.PollForStop},
	"messages": {lower.NoteItems, lower.Messages},
	"spaces":   {lower.Spaces},
	"finish":   {lower.Spaces, lower.Finish},
	"features": {lower.Spaces},
}

func TestPasses(t *testing.T) {
	irtest.Run(t, func(c *irtest.Case) {
		u := c.Unit()
		for _, run := range pipelines[c.Pass] {
			opt.Simplify(u.Func)
			run(u)
			u.Func.Sweep()
		}
		if c.Pass != "finish" {
			opt.Simplify(u.Func)
		}
		c.ListUnit(u)
		c.Say("sites=%d panics=%t prints=%t params=%d", len(u.Sites), u.MayPanic, u.Prints, len(u.Func.Params))
		c.Say("features %v", lower.CheckFeatures(u))
	})
}
