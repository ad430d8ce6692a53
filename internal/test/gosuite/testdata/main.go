// This command runs one of the programs on one device. The test adds a file that fills in programs.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/sickle/sickle"
)

// program keeps its kernel in a field, so that a refusal fails its launch and not the build.
type program struct {
	setup  func()
	kernel func(int)
}

func main() {
	p, device := programs[os.Args[1]], os.Args[2]
	if device == "plain" { // only to be timed: even host links the kernel
		defer func() { recover() }()
		p.setup()
		p.kernel(0)
		return
	}
	q, err := sickle.NewQueue(sickle.On(device))
	if err == nil {
		p.setup()
		err = errors.Join(q.For(1, p.kernel, sickle.HeapBytes(64<<20)), q.Close())
	}
	// The last line of standard output says how the program ended.
	failure, panicked := errors.AsType[*sickle.KernelError](err)
	switch {
	case err == nil:
		fmt.Println("\nreturned")
	case panicked:
		fmt.Printf("\npanicked at %s:%d: %q\n", failure.File, failure.Line, failure.Msg)
	case errors.Is(err, errors.ErrUnsupported):
		fmt.Printf("\nrefused: %q\n", err)
	default:
		fmt.Printf("\nfailed: %q\n", err)
	}
}
