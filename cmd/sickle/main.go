// Sickle builds Go programs whose closures run on GPUs and on the CPU's vector
// units. Its verbs build, run, test and install take the go command's own
// arguments, and verbs that it lacks go to the go command. Run "sickle help" for more.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/build/gocmd"
)

// verb is one thing that the command does.
type verb struct {
	name, arguments  string
	summary, details string
	run              func(ctx context.Context, args []string) error
}

func verbs() []verb {
	return []verb{
		goVerb("build", "[build flags] [packages]", "compile packages, with their kernels"),
		goVerb("run", "[build flags] package [arguments]", "compile and run a program"),
		goVerb("test", "[build and test flags] [packages] [test flags]", "test packages"),
		goVerb("install", "[build flags] [packages]", "compile and install packages"),
		{"vet", "[build flags] [packages]", "report kernel code that cannot run on a device", vetDetails, vet},
		{"explain", "[build flags] package [arguments]",
			"run a program, and say what was made of each kernel's lines", explainDetails, explain},
		{"devices", "", "list the devices, and why a back end has none", "", devices},
		{"emit", "-target=NAME [-container] [-test] -o DIR [build flags] [packages]",
			"write each kernel's code for a target", emitDetails, emit},
		{"images", "[-extract DIR] FILE", "list the device images in a file", imagesDetails, images},
		{"version", "", "print the version", "", version},
		{"help", "[verb]", "describe a verb", "", help},
	}
}

// usageError is a mistake in the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func main() { os.Exit(exitCode(dispatch(os.Args[1:]))) }

func dispatch(given []string) error {
	args := slices.Clone(given)
	switch {
	case len(args) == 0:
		overview(os.Stderr)
		return usageError("")
	case args[0] == build.ToolVerb:
		return build.Tool(args[1:])
	case args[0] == execVerb:
		return execProgram(args[1:])
	case calledByGoVet(args):
		unitchecker.Main(build.Analyzer) // exits
	case isHelpFlag(args[0]):
		args[0] = "help"
	case args[0] == "-version" || args[0] == "--version":
		args[0] = "version"
	case args[0] == "-C" && len(args) > 2: // as go -C dir build
		args = slices.Concat(args[2:3], args[:2], args[3:])
	case strings.HasPrefix(args[0], "-C=") && len(args) > 1:
		args[0], args[1] = args[1], args[0]
	}
	v, err := findVerb(args[0])
	if err != nil || v.name == "version" && len(args) > 1 && !isHelpFlag(args[1]) {
		return passToGo(given)
	}
	if len(args) > 1 && isHelpFlag(args[1]) {
		v.describe(os.Stdout)
		return nil
	}
	err = v.run(context.Background(), args[1:])
	if usage, ok := errors.AsType[usageError](err); ok {
		return usageError(usage.Error() + "\n" + v.usage())
	}
	return err
}

func isHelpFlag(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }

func findVerb(name string) (verb, error) {
	for _, v := range verbs() {
		if v.name == name {
			return v, nil
		}
	}
	return verb{}, usageError(fmt.Sprintf("unknown verb %q; run \"sickle help\"", name))
}

// exitCode reports an error, unless a child process has done so.
func exitCode(err error) int {
	const bySignal = 128
	if err == nil {
		return 0
	}
	if s, ok := errors.AsType[signalled](err); ok {
		return bySignal + int(s.Signal.(syscall.Signal))
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
			return bySignal + int(status.Signal())
		}
		return exit.ExitCode()
	}
	_, isProblems := errors.AsType[build.Problems](err)
	if _, isGos := errors.AsType[gocmd.Error](err); isProblems || isGos {
		fmt.Fprintln(os.Stderr, err)
	} else if err.Error() != "" {
		fmt.Fprintln(os.Stderr, "sickle:", err)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return 2
	}
	return 1
}

// parseFlags parses the arguments of a verb that takes none of the go command's.
func parseFlags(set *flag.FlagSet, args []string, operands int) error {
	set.SetOutput(io.Discard)
	if err := set.Parse(args); err != nil {
		return usageError(err.Error())
	}
	if set.NArg() != operands {
		return usageError(fmt.Sprintf("got %d arguments, and want %d", set.NArg(), operands))
	}
	return nil
}

func version(_ context.Context, args []string) error {
	if err := parseFlags(new(flag.FlagSet), args, 0); err != nil {
		return err
	}
	fmt.Printf("sickle version %s %s %s/%s\n", build.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}
