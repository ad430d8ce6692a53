package main

import (
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/kernelgen/gen"
)

// Three rounds of the generator's flavours are enough for the audit. The command runs larger batches.
func TestQuickBatch(t *testing.T) {
	w, err := newWorkspace(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const longChainOfFacts = 4762 // the range analysis must give up on it
	kernels := append(seeds(gen.Spec{}, 39), seeds(gen.Spec{Seed: longChainOfFacts}, 1)...)
	if err := w.check(kernels, t.Output(), true); err != nil {
		t.Fatal(err)
	}
}

func TestScheduledBatch(t *testing.T) {
	if os.Getenv("CI") == "" {
		t.Skip("builds and compiles many large kernels; set CI to run it")
	}
	w, err := newWorkspace(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w.flags = []string{"-on=emu:1,cpu"}
	if err := w.check(seeds(gen.Spec{Scheduled: true}, 18), t.Output(), true); err != nil {
		t.Fatal(err)
	}
}

// Reduction relies on this.
func TestOmittingAStatementChangesNothingElse(t *testing.T) {
	for seed := range uint64(13) {
		whole := gen.Generate("k", gen.Spec{Seed: seed})
		for _, s := range whole.Statements {
			part := gen.Generate("k", gen.Spec{Seed: seed, Omit: []int{s}})
			if _, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+part.Func, 0); err != nil {
				t.Fatalf("seed %d without statement %d: %v", seed, s, err)
			}
			if part.Func == whole.Func || slices.Contains(part.Statements, s) {
				t.Fatalf("seed %d still has statement %d", seed, s)
			}
			rest := whole.Func
			for line := range strings.Lines(part.Func) {
				var found bool
				if _, rest, found = strings.Cut(rest, line); !found {
					t.Fatalf("seed %d without statement %d has a new line: %s", seed, s, line)
				}
			}
		}
	}
}
