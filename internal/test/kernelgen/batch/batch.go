// Package batch is the rest of a program of generated kernels: it makes their
// data, launches each several times, and compares devices with the Go compiler.
package batch

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/test/conformance"
)

var (
	patience    = flag.Duration("timeout", 3*time.Minute, "how long one kernel may take on one device")
	maxLaunches = flag.Int("launches", 0, "make only this many of each kernel's launches, picked by its seed")
)

// Main checks the kernels on each device, or on SICKLE_DEVICE's. It prints
// "FAIL name on device" for each that disagrees, and then exits with status 1.
func Main(lists ...[]Kernel) {
	var only regexp.Regexp
	flag.TextVar(&only, "only", regexp.MustCompile(""), "check only the kernels whose names match this `regexp`")
	devices := flag.String("on", "", "check only these `devices`, with commas between")
	audit := flag.Bool("audit", false, "also check that the kernels reach every IR op, and catch planted miscompiles")
	flag.BoolVar(&pipeline.Verifying, "verify", true, "verify the IR after every pass")
	flag.Parse()
	log.SetFlags(0)
	debug.SetGCPercent(800) // the heap is small and nearly all garbage, so this saves a third of the time
	kernels := slices.DeleteFunc(slices.Concat(lists...), func(k Kernel) bool { return !only.MatchString(k.Name) })

	var auditor *auditor
	selectors := slices.DeleteFunc(conformance.Selectors(), func(s string) bool { return s == "host" })
	if *devices != "" {
		selectors = strings.Split(*devices, ",")
	}
	if *audit {
		auditor = newAuditor()
		isEmu := func(selector string) bool { return strings.HasPrefix(selector, "emu") }
		selectors = append(slices.DeleteFunc(selectors, isEmu), observedEmu)
	}
	ok := true
	for _, selector := range selectors {
		ok = checkAll(selector, kernels) && ok
	}
	if *audit {
		ok = auditor.report(kernels) && ok
	}
	if !ok {
		os.Exit(1)
	}
}

func open(selector string) *sickle.Queue {
	q, err := sickle.NewQueue(sickle.On(selector))
	if err != nil {
		log.Fatal(err)
	}
	return q
}

// checkAll reports whether all the kernels agree with Go on a device, and no schedule refused nearly all of its own.
func checkAll(selector string, kernels []Kernel) bool {
	var next, launches, scheduled, compiles, panicked, unsupported, failed atomic.Int64
	var workers sync.WaitGroup
	forces := areScheduled(kernels)
	for range If(forces, 1, runtime.GOMAXPROCS(0)) { // a forced schedule holds for the whole process
		workers.Go(func() {
			q, host := open(selector), open("host")
			defer q.Close()
			defer host.Close()
			limited := !q.Device().Has(sickle.Float64) || !q.Device().Has(sickle.Atomic64)
			for i := next.Add(1) - 1; i < int64(len(kernels)); i = next.Add(1) - 1 {
				o := kernels[i].checkSafely(q, host)
				launches.Add(int64(o.launches))
				scheduled.Add(int64(o.scheduled))
				panicked.Add(If[int64](o.panicked, 1, 0))
				if limited && errors.Is(o.err, errors.ErrUnsupported) {
					unsupported.Add(1)
				} else if o.err != nil {
					failed.Add(1)
					fmt.Printf("FAIL %s on %s: %v\n", kernels[i].Name, selector, o.err)
				}
			}
			compiles.Add(q.Stats().Compiles)
		})
	}
	workers.Wait()
	fmt.Printf("%s: %d kernels, %d variants, %d launches; %d panic, %d need what the device lacks, %d disagree\n",
		selector, len(kernels), compiles.Load(), launches.Load(), panicked.Load(), unsupported.Load(), failed.Load())
	if forces {
		fmt.Printf("%s: %d launches ran under a forced schedule\n", selector, scheduled.Load())
	}
	return failed.Load() == 0 && (!forces || len(kernels) < 10 || 3*scheduled.Load() > launches.Load())
}

// checkSafely lets a batch go on after the compiler has panicked, and ends one that hangs.
func (k *Kernel) checkSafely(q, host *sickle.Queue) (o outcome) {
	defer time.AfterFunc(*patience, func() {
		fmt.Printf("FAIL %s on %s: no result after %v\n", k.Name, q.Device().ID(), *patience)
		os.Exit(1)
	}).Stop()
	defer func() {
		if value := recover(); value != nil {
			o.err = fmt.Errorf("%v\n%s", value, debug.Stack())
		}
	}()
	return k.check(q, host)
}
