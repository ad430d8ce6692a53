//go:build !unix

package main

import (
	"context"
	"errors"
	"os"

	"github.com/sickle/sickle/internal/build"
)

func newRelay(*build.Build) relay { return relay{} }

func execProgram(context.Context, []string) error { return errors.ErrUnsupported }

// fromTerminal is true since a console tells all its processes.
func fromTerminal(os.Signal) bool { return true }
