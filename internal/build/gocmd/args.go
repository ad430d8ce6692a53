// Package gocmd understands the go command's arguments, and runs it.
package gocmd

import (
	"fmt"
	"slices"
	"strings"
)

// Command is a go command line.
type Command struct {
	Verb     string   // build, run, test or install
	Dir      string   // from -C, or ""
	Patterns []string // the packages, or the files of one
	Tags     []string
	Env      Env
	// UnknownFlag is the name of a flag that the go command does not have, if any.
	UnknownFlag string

	flags  map[string]string // the last value of each flag, those of GOFLAGS included
	args   []string          // all but the flags that are taken
	setenv []string
}

// valued lists the flags whose value may be the next argument.
var valued = strings.Fields(`C o p exec asmflags buildmode compiler covermode coverpkg gccgoflags gcflags
	installsuffix ldflags mod modfile overlay pgo pkgdir tags toolexec
	debug-actiongraph debug-runtime-trace debug-trace
	bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime
	list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout trace vet`)

// switches lists the other flags that go test knows. An unknown one ends its list of packages.
var switches = strings.Fields(`a n v x c race msan asan cover work buildvcs json linkshared modcacherw trimpath
	artifacts benchmem failfast fullpath short`)

// taken lists the go command's flags that are not passed on as they came.
var taken = []string{"C", "tags", "mod", "overlay", "toolexec"}

// Parse reads the arguments after a verb. own names further flags, which
// [Command.Flag] gives and the go command never sees. A name that ends in =
// takes a value.
func Parse(verb string, args []string, own ...string) (*Command, error) {
	c := &Command{Verb: verb, flags: map[string]string{}}
	listEnded, unknownBefore := false, false
	for len(args) > 0 {
		arg := args[0]
		if arg == "--" || !strings.HasPrefix(arg, "-") || arg == "-" {
			if verb != "test" {
				c.Patterns = operands(verb, args)
				break
			}
			if arg == "--" || listEnded && !unknownBefore {
				break
			}
			if !listEnded {
				c.Patterns = append(c.Patterns, arg)
			}
			c.args, args, unknownBefore = append(c.args, arg), args[1:], false
			continue
		}
		name, value, hasValue := splitFlag(arg)
		if verb == "test" && name == "args" {
			break
		}
		n, ownValued := 1, slices.Contains(own, name+"=")
		isOwn, isValued := ownValued || slices.Contains(own, name), ownValued || slices.Contains(valued, name)
		if isValued && !hasValue {
			if len(args) < 2 {
				return nil, fmt.Errorf("flag needs an argument: -%s", name)
			}
			n, value = 2, args[1]
		}
		known := isOwn || isValued || slices.Contains(switches, name)
		listEnded, unknownBefore = listEnded || !known || len(c.Patterns) > 0, !known && !hasValue
		c.flags[name] = value
		if !known {
			c.UnknownFlag = name
		}
		if !isOwn && !slices.Contains(taken, name) {
			c.args = append(c.args, args[:n]...)
		}
		args = args[n:]
	}
	c.args, c.Dir = append(c.args, args...), c.flags["C"]
	return c, nil
}

func splitFlag(arg string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
	if !hasValue {
		value = "true"
	}
	return strings.TrimPrefix(name, "test."), value, hasValue
}

// operands picks the packages from the arguments after the flags.
func operands(verb string, args []string) []string {
	if args[0] == "--" {
		args = args[1:]
	}
	if verb != "run" {
		return args
	}
	files := 0
	for files < len(args) && strings.HasSuffix(args[files], ".go") {
		files++
	}
	return args[:min(len(args), max(files, 1))]
}

// Flag returns a flag's value, which is "true" for a switch that is on.
func (c *Command) Flag(name string) (value string, given bool) {
	value, given = c.flags[name]
	return value, given
}

// On reports whether a switch is on.
func (c *Command) On(name string) bool {
	return slices.Contains([]string{"1", "t", "true"}, strings.ToLower(c.flags[name]))
}

// Covers reports whether the go command will instrument code for coverage.
func (c *Command) Covers() bool {
	return c.On("cover") || c.flags["covermode"]+c.flags["coverpkg"]+c.flags["coverprofile"] != ""
}

// mergeGOFLAGS gives the environment's flags their effect, which the command line overrides.
func (c *Command) mergeGOFLAGS() {
	for _, arg := range slices.Backward(Fields(c.Env.GOFLAGS)) {
		if strings.HasPrefix(arg, "-") {
			name, value, _ := splitFlag(arg)
			if _, given := c.flags[name]; !given {
				c.flags[name] = value
			}
		}
	}
	c.Tags = append(c.Tags, strings.FieldsFunc(c.flags["tags"], func(r rune) bool { return r == ',' || r == ' ' })...)
}

// Fields splits a list as the go command does: at spaces, but for fields that
// are wholly in single or double quotes.
func Fields(s string) (fields []string) {
	const spaces = " \t\r\n"
	for {
		s = strings.TrimLeft(s, spaces)
		if s == "" {
			return fields
		}
		ends := spaces
		if s[0] == '"' || s[0] == '\'' {
			ends, s = s[:1], s[1:]
		}
		end := strings.IndexAny(s, ends)
		if end < 0 {
			return append(fields, s)
		}
		fields, s = append(fields, s[:end]), s[end+1:]
	}
}

// Join is the inverse of [Fields].
func Join(fields ...string) (string, error) {
	quoted := make([]string, len(fields))
	for i, f := range fields {
		switch {
		case !strings.Contains(f, `"`):
			quoted[i] = `"` + f + `"`
		case !strings.Contains(f, `'`):
			quoted[i] = `'` + f + `'`
		default:
			return "", fmt.Errorf("the go command cannot take %s, which holds both kinds of quote", f)
		}
	}
	return strings.Join(quoted, " "), nil
}
