// Package demo holds what the example programs share: flags, opening a queue,
// reporting progress and saving a picture.
package demo

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/sickle/sickle"
)

// Main parses the flags and calls run with a queue on the best device, whose
// name it prints. An error ends the program.
func Main(run func(q *sickle.Queue) error) {
	log.SetFlags(0)
	flag.Usage = usage
	if err := parse(flag.CommandLine, os.Args[1:]); err != nil {
		log.Print(err)
		usage()
		os.Exit(2)
	}
	q, err := sickle.NewQueue()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("device: %s (%s)\n", q.Device().ID(), q.Device().Info().Name)
	if err := cmp.Or(run(q), q.Close()); err != nil {
		log.Fatal(err)
	}
}

// Since is the time since start, rounded for printing.
func Since(start time.Time) time.Duration {
	return time.Since(start).Round(10 * time.Microsecond)
}

// Progress returns a func that shows how much of some work is done. Work that
// ends within a second shows nothing.
func Progress(total int) func(done int) {
	last, shown := time.Now(), false
	return func(done int) {
		switch {
		case done == total && shown:
			fmt.Fprintln(os.Stderr, "\r100%")
		case done < total && time.Since(last) > time.Second:
			fmt.Fprintf(os.Stderr, "\r%3d%%", 100*done/total)
			last, shown = time.Now(), true
		}
	}
}
