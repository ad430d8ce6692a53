package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/plugin"
)

const goDetails = `
It takes the arguments of "go %s", and passes on that command's output and exit
code. Your files are never changed. Beside the go command's flags:

  -backends=LIST  link only these back ends, such as cuda,cpu; host is always there
`

// goVerb is a verb of the go command's.
func goVerb(name, arguments, summary string) verb {
	return verb{name, arguments, summary, fmt.Sprintf(goDetails, name), func(ctx context.Context, args []string) error {
		c, err := gocmd.Parse(name, args, "backends=")
		if err != nil {
			return usageError(err.Error())
		}
		return runGo(ctx, c)
	}}
}

func runGo(ctx context.Context, c *gocmd.Command) error {
	if err := dropBackends(c); err != nil {
		return err
	}
	var (
		b     *build.Build
		flags []string
	)
	err := interruptible(ctx, func(ctx context.Context) (err error) {
		if b, err = build.Open(ctx, c); err == nil {
			flags, err = b.Flags(ctx)
		}
		return err
	})
	if b != nil {
		defer b.Close()
	}
	if err != nil {
		return err
	}
	relay := newRelay(b)
	return wait(c.Cmd(append(flags, relay.flags...)...), relay)
}

// dropBackends turns the -backends flag into build tags.
func dropBackends(c *gocmd.Command) error {
	list, given := c.Flag("backends")
	if !given {
		return nil
	}
	wanted, known := strings.Split(list, ","), []string{"host"}
	for _, b := range plugin.Backends {
		if known = append(known, b.Name); !slices.Contains(wanted, b.Name) {
			c.Tags = append(c.Tags, "sickle_no_"+b.Name)
		}
	}
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return usageError(fmt.Sprintf("-backends names %q, and the back ends are %s", name, strings.Join(known, ", ")))
		}
	}
	return nil
}

// wait runs the go command, and passes signals on until it ends.
func wait(cmd *exec.Cmd, r relay) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			return err
		case s := <-signals:
			r.pass(s, cmd.Process)
		}
	}
}

// relay passes signals to the go command, or to the program that go run has
// started: go run itself drops an interrupt, and dies of other signals alone.
type relay struct {
	flags   []string // for the go command
	pidFile string
}

// execVerb is the hidden verb through which go run starts a program.
const execVerb = "exec-program"

func (r relay) pass(s os.Signal, goCommand *os.Process) {
	if fromTerminal(s) {
		return // the whole process group has it
	}
	var pid int
	if text, err := os.ReadFile(r.pidFile); err == nil {
		fmt.Sscan(string(text), &pid)
	}
	if program, err := os.FindProcess(pid); pid <= 0 || err != nil || program.Signal(s) != nil {
		goCommand.Signal(s) // it may have ended already
	}
}
