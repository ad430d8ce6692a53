//go:build unix

package main

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/build/gocmd"
)

func newRelay(b *build.Build) relay {
	c := b.Command
	_, hasOwnExec := c.Flag("exec")
	isNative := c.Env.GOOS == runtime.GOOS && c.Env.GOARCH == runtime.GOARCH
	if c.Verb != "run" || hasOwnExec || !isNative {
		return relay{}
	}
	pidFile := filepath.Join(b.Temp, "pid")
	self, err1 := os.Executable()
	command, err2 := gocmd.Join(self, execVerb, pidFile)
	if err1 != nil || err2 != nil {
		return relay{}
	}
	return relay{[]string{"-exec=" + command}, pidFile}
}

// execProgram notes this process's ID in the file args[0], and becomes the program that follows.
func execProgram(args []string) error {
	if len(args) < 2 {
		return errors.New("only go run calls sickle " + execVerb)
	}
	if err := os.WriteFile(args[0], []byte(strconv.Itoa(os.Getpid())), 0o666); err != nil {
		return err
	}
	return syscall.Exec(args[1], args[1:], os.Environ())
}

// fromTerminal reports whether a key such as Ctrl-C can have sent the signal.
func fromTerminal(s os.Signal) bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	foreground, err1 := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	own, err2 := unix.Getpgid(0)
	isInForeground := err1 == nil && err2 == nil && foreground == own
	return isInForeground && (s == syscall.SIGINT || s == syscall.SIGQUIT)
}
