package demo

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// Int defines a flag that takes a number from least to most.
func Int(name string, value, least, most int, usage string) *int {
	flag.Func(name, fmt.Sprintf("%s: a `number` from %d to %d (default %d)", usage, least, most, value), func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return fmt.Errorf("it must be a whole number from %d to %d", least, most)
		}
		value = n
		return nil
	})
	return &value
}

// operand is the one argument beside the flags, if the program takes one.
var operand struct {
	name, value string
}

// Operand lets the program take one argument beside its flags. The result is
// empty if there is none.
func Operand(name string) *string {
	operand.name = name
	return &operand.value
}

// parse takes flags on both sides of the operand.
func parse(flags *flag.FlagSet, args []string) error {
	if err := flags.Parse(args); err != nil {
		return err
	}
	if operand.name != "" && flags.NArg() > 0 {
		operand.value = flags.Arg(0)
		if err := flags.Parse(flags.Args()[1:]); err != nil {
			return err
		}
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return nil
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage:", filepath.Base(os.Args[0]), "[flags]", operand.name)
	flag.PrintDefaults()
}
