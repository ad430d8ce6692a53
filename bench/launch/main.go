// Launch times what the runtime adds to a kernel: launches, batches, copies and first calls.
// On a cuda device it runs the same in CUDA C++, which needs nvcc on PATH.
//
//	sickle run ./bench/launch [-twin=false] [launches] [batches] [fusion] [tables] [copies] [lengths] [starts]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sickle/sickle"
)

const (
	runs  = 9   // of each measurement, after one to warm up
	items = 256 // of a small kernel
)

type sizes struct{ launches, bytes int }

type bench struct {
	sizes
	q     *sickle.Queue
	twin  *twin // or nil
	table *tabwriter.Writer
}

func main() {
	log.SetFlags(0)
	withTwin := flag.Bool("twin", true, "on a cuda device, also build and run the twin")
	first := flag.Bool("first", false, "only time some first calls")
	flag.Parse()
	q, err := sickle.NewQueue()
	check(err)
	if *first {
		firstCalls(q)
		return
	}
	id := q.Device().ID()
	fmt.Printf("%s: %s\n", id, q.Device().Info().Name)

	b := bench{sizes: sizes{10_000, 1 << 30}, q: q, table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	if strings.HasPrefix(id, "emu") {
		b.sizes = sizes{1000, 1 << 22}
	}
	if ordinal, ok := strings.CutPrefix(id, "cuda:"); ok && *withTwin {
		b.twin, err = startTwin(ordinal, b.bytes)
		check(err)
		defer func() { check(b.twin.stop()) }()
	}
	fmt.Fprintln(b.table, "\tSickle\tallocations\tCUDA C++\tSickle's speed")
	run("launches", b.launchesOnBuffers)
	run("batches", b.batches)
	run("fusion", b.fusion)
	run("tables", b.tables)
	run("copies", b.copies)
	check(b.table.Flush())
	run("lengths", b.lengths)
	run("starts", b.starts)
	check(q.Close())
}

// run runs a section, unless the arguments name only others.
func run(name string, section func()) {
	if flag.NArg() == 0 || slices.Contains(flag.Args(), name) {
		section()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// measure adds a row with the median time of a call, beside the twin's of that name if it has one.
func (b *bench) measure(title, twin string, calls int, call func()) {
	b.measureParts(title, twin, calls, 1, call)
}

// measureParts gives the time of each of a call's parts.
func (b *bench) measureParts(title, twin string, calls, parts int, call func()) {
	hasTwin, each := b.twin != nil && twin != "", time.Duration(calls*parts)
	var times, twinTimes []time.Duration
	var before, after runtime.MemStats
	for range 1 + runs {
		runtime.ReadMemStats(&before)
		start := time.Now()
		for range calls {
			call()
		}
		check(b.q.Wait())
		times = append(times, time.Since(start)/each)
		runtime.ReadMemStats(&after)
		if hasTwin {
			elapsed, err := b.twin.time(twin, calls)
			check(err)
			twinTimes = append(twinTimes, elapsed/each)
		}
	}
	fmt.Fprintf(b.table, "%s\t%v\t%.1f", title, median(times), float64(after.Mallocs-before.Mallocs)/float64(each))
	if hasTwin {
		fmt.Fprintf(b.table, "\t%v\t%.2f", median(twinTimes), median(twinTimes).Seconds()/median(times).Seconds())
	}
	fmt.Fprintln(b.table)
}

// median leaves out the first run.
func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times[1:]))[runs/2]
}

func (b *bench) saxpy(a float32, x, y []float32) {
	check(b.q.For(len(y), func(i int) { y[i] += a * x[i] }))
}

func hold(roots ...any) *sickle.Buffer {
	buffer, err := sickle.NewBuffer(roots...)
	check(err)
	return buffer
}

func (b *bench) launchesOnBuffers() {
	x, y := make([]float32, items), make([]float32, items)
	launch := func() { b.saxpy(2, x, y) }
	b.measure("launch on ordinary slices", "ordinary", b.launches/10, launch)
	defer hold(x, y).Close()
	b.measure("launch on buffers", "launch", b.launches, launch)
	b.measure("launch and wait", "wait", b.launches/10, func() {
		launch()
		check(b.q.Wait())
	})
	for range 10_000 {
		other := make([]float32, items)
		defer hold(other).Close()
		b.saxpy(2, x, other)
	}
	b.measure("launch among 10,000 buffers", "launch", b.launches, launch)
}

func (b *bench) copies() {
	ordinary, size := slices.Repeat([]byte{1}, b.bytes), fmt.Sprintf("%d MiB ", b.bytes>>20)
	device, err := sickle.Alloc[byte](b.q, sickle.DeviceMemory, b.bytes)
	check(err)
	defer sickle.Free(b.q, device)
	b.measure(size+"copied to the device", "up", 1, func() { check(sickle.Copy(b.q, device, ordinary)) })
	b.measure(size+"copied to the host", "down", 1, func() { check(sickle.Copy(b.q, ordinary, device)) })
	b.measure(size+"read by a kernel", "up", 1, func() {
		check(b.q.For(len(device), func(i int) { device[i] = ordinary[i] }))
	})
}

func (b *bench) lengths() {
	all := make([]float32, 1<<20)
	defer hold(all).Discard()
	before := b.q.Stats().Compiles
	for i := range 1000 {
		s := all[:1+i*i]
		check(b.q.For(len(s), func(i int) { s[i]++ }))
	}
	fmt.Printf("1,000 lengths took %d compiles\n", b.q.Stats().Compiles-before)
}
