package frontend

import (
	"fmt"
	"go/types"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build/ssawalk"
	"github.com/sickle/sickle/internal/test/testenv"
)

func TestTypeWordsAgreeWithTheRunningProgram(t *testing.T) {
	const dir = "./testdata/words"
	c, pkgs := load(t, false, dir)
	for _, command := range [][]string{{"run", dir}, {"test", "-vet=off", "-v", dir}} {
		t.Run(command[0], func(t *testing.T) {
			output := testenv.Run(t, exec.Command("go", command...))
			want := regexp.MustCompile(`word (\w+) (.*)`).FindAllStringSubmatch(string(output), -1)
			c := New(c.prog, Config{Source: c.config.Source, Std: c.config.Std, Test: command[0] == "test"})
			shown := shownTypes(c, pkgs[0])
			if len(shown) != len(want) {
				t.Fatalf("the program shows %d types, and its source %d", len(want), len(shown))
			}
			var words []uint64
			for i, typ := range shown {
				word := c.TypeWord(typ)
				if got := fmt.Sprintf("%016x", word); got != want[i][1] {
					t.Errorf("%s: got %s for %s, want %s", want[i][2], got, c.typeName(typ), want[i][1])
				}
				if slices.Contains(words, word) {
					t.Errorf("%s has the word of another type", want[i][2])
				}
				words = append(words, word)
				if l := c.layout(typ); (word&abi.Direct != 0) != (l.size == 8 && l.hasPointers()) {
					t.Errorf("%s: the Direct bit is wrong", want[i][2])
				}
			}
		})
	}
}

// shownTypes lists the type arguments of show, in the order that main calls it.
func shownTypes(c *Compiler, pkg *packages.Package) (shown []types.Type) {
	var run func(fn *ssa.Function)
	run = func(fn *ssa.Function) {
		c.hasBody(fn)
		c.NoteInstance(fn)
		for instr := range ssawalk.Instructions(fn) {
			if call, ok := instr.(*ssa.Call); ok {
				if callee := call.Call.StaticCallee(); callee.Object().Name() == "show" {
					shown = append(shown, callee.TypeArgs()[0])
				} else {
					run(callee)
				}
			}
		}
	}
	run(c.prog.Package(pkg.Types).Func("main"))
	return shown
}
