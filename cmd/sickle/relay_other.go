//go:build !unix

package main

import (
	"errors"
	"os"

	"github.com/sickle/sickle/internal/build"
)

func newRelay(*build.Build) relay { return relay{} }

func execProgram([]string) error { return errors.ErrUnsupported }

// fromTerminal is true since a console tells all its processes.
func fromTerminal(os.Signal) bool { return true }
