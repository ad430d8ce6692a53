package main

import (
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/bude/docking"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestDockAgreesWithPlainGo(t *testing.T) {
	deck := docking.Invent(30, 5, 70)
	want := plainEnergies(deck)
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		conformance.Must(t, dock(q, deck, want))
		conformance.Must(t, dock(q, deck, want, sickle.FastMath()))
	})
}
