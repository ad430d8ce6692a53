// Package demo holds what the example programs share: opening a queue,
// reporting progress and saving a picture.
package demo

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log"
	"os"
	"time"

	"github.com/sickle/sickle"
)

// Main parses the flags and calls run with a queue on the best device, whose
// name it prints. An error ends the program.
func Main(run func(q *sickle.Queue) error) {
	log.SetFlags(0)
	flag.Parse()
	q, err := sickle.NewQueue()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("device: %s (%s)\n", q.Device().ID(), q.Device().Info().Name)
	if err := errors.Join(run(q), q.Close()); err != nil {
		log.Fatal(err)
	}
}

// InRange returns an error unless a flag's value is from least to most.
func InRange(flag string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("-%s is %d, but must be from %d to %d", flag, value, least, most)
	}
	return nil
}

// Since is the time since start, rounded for printing.
func Since(start time.Time) time.Duration {
	return time.Since(start).Round(10 * time.Microsecond)
}

// SavePNG writes a picture to a file.
func SavePNG(path string, picture image.Image) error {
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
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
