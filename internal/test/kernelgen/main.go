// Kernelgen tests the compiler with random kernels. It writes them, builds them
// with this checkout's sickle command, and compares each device, or only
// SICKLE_DEVICE's, with the Go compiler. Run it inside the checkout:
//
//	go run ./internal/test/kernelgen -n 10000         # check seeds 0 to 9999
//	go run ./internal/test/kernelgen -on cpu,emu:1    # on these devices
//	go run ./internal/test/kernelgen -scheduled       # contractions and row loops, under forced schedules
//	go run ./internal/test/kernelgen -arm64 -on cpu   # against arm64's Go, under qemu-aarch64
//	go run ./internal/test/kernelgen -n 2000 -o batch # build a program for a machine with no Go
//	go run ./internal/test/kernelgen -seed 17 -reduce # shrink a kernel that fails, and print it
//
// Flags after -- go to the program of kernels: -launches, -verify and -timeout.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/sickle/sickle/internal/test/kernelgen/gen"
)

func main() {
	seed := flag.Uint64("seed", 0, "the first kernel's seed")
	n := flag.Int("n", 100, "how many kernels")
	devices := flag.String("on", "", "check only these `devices`, with commas between")
	arm64 := flag.Bool("arm64", false, "build for linux/arm64, and run under qemu-aarch64")
	output := flag.String("o", "", "write the program to this `file`, and do not run it")
	dir := flag.String("work", "", "keep the source in this `directory`")
	reduce := flag.Bool("reduce", false, "drop statements from the first kernel for as long as it fails")
	audit := flag.Bool("audit", false, "also check that the kernels reach every IR op, and catch planted miscompiles")
	scheduled := flag.Bool("scheduled", false, "write contractions and row loops, and force schedules on them")
	dynamic := flag.Bool("dynamic", false, "write only kernels that recurse, allocate, use maps and recover")
	flag.Parse()
	log.SetFlags(0)
	if *n < 1 {
		flag.Usage()
		os.Exit(2)
	}

	w, err := newWorkspace(*dir)
	if err != nil {
		log.Fatal(err)
	}
	w.flags, w.arm64 = append(flag.Args(), "-on="+*devices), *arm64
	first := gen.Spec{Seed: *seed, Scheduled: *scheduled, Dynamic: *dynamic}
	switch {
	case *reduce:
		err = w.reduce(first, os.Stdout)
	case *output != "":
		err = w.build(seeds(first, *n), *output)
	default:
		err = w.check(seeds(first, *n), os.Stdout, *audit)
	}
	if err = errors.Join(err, w.close()); err != nil {
		log.Fatal(err)
	}
}

// A named kernel is one to put in a program.
type named struct {
	name string
	gen.Spec
}

// seeds lists n kernels like the first, with the seeds that follow its own.
func seeds(spec gen.Spec, n int) []named {
	kernels := make([]named, n)
	for i := range kernels {
		kernels[i] = named{fmt.Sprint("k", spec.Seed), spec}
		spec.Seed++
	}
	return kernels
}

// check runs the kernels, a few hundred to a program.
func (w *workspace) check(kernels []named, out io.Writer, audit bool) (err error) {
	const perProgram = 500
	for part := range slices.Chunk(kernels, perProgram) {
		err = errors.Join(err, w.run(part, out, fmt.Sprint("-audit=", audit)))
	}
	return err
}
