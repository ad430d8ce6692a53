package main

import (
	"fmt"
	"os"
	"os/exec"
)

// relay passes signals to the go command, or to the program that go run has
// started: go run itself drops an interrupt, and dies of other signals alone.
type relay struct {
	flags   []string // for the go command
	pidFile string
}

// execVerb is the hidden verb through which go run starts a program.
const execVerb = "internal-exec"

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
