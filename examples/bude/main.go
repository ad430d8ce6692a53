// Bude is molecular docking: it finds the pose in which a drug fits a protein
// best. The kernel is in package docking.
//
//	sickle run ./examples/bude [-fastmath] [FOLDER]
//
// FOLDER holds a deck of miniBUDE (github.com/UoB-HPC/miniBUDE, data/bm1), whose
// reference energies are checked. Without it, the program invents a small deck
// and checks the device against plain Go.
package main

import (
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/bude/docking"
	"github.com/sickle/sickle/examples/internal/demo"
)

func plainEnergies(deck *docking.Deck) []float32 {
	energies := make([]float32, deck.Poses())
	for i := range energies {
		energies[i] = deck.Energy(i)
	}
	return energies
}

func dock(q *sickle.Queue, deck *docking.Deck, want []float32, opts ...sickle.LaunchOption) error {
	fmt.Printf("%d poses of %d atoms against %d\n", deck.Poses(), len(deck.Ligand), len(deck.Protein))
	energies := make([]float32, deck.Poses())
	for _, round := range []string{"with compiling", "again"} {
		start := time.Now()
		if err := deck.Score(q, energies, opts...); err != nil {
			return err
		}
		fmt.Printf("%s: %v\n", round, demo.Since(start))
	}
	worst, err := docking.Check(energies, want)
	if err != nil {
		return err
	}
	best := slices.Min(energies)
	fmt.Printf("pose %d is best, with energy %g\n", slices.Index(energies, best), best)
	fmt.Printf("all energies pass; the largest relative error is %.2g\n", worst)
	return nil
}

func main() {
	fast := flag.Bool("fastmath", false, "launch with sickle.FastMath")
	folder := demo.Operand("[FOLDER]")
	demo.Main(func(q *sickle.Queue) error {
		var opts []sickle.LaunchOption
		if *fast {
			opts = append(opts, sickle.FastMath())
		}
		if *folder == "" {
			deck := docking.Invent(300, 16, 4096)
			return dock(q, deck, plainEnergies(deck), opts...)
		}
		deck, want, err := docking.Read(*folder)
		if err != nil {
			return err
		}
		return dock(q, deck, want, opts...)
	})
}
