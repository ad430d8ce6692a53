// Package irtest tests a pass on IR text, as LLVM's FileCheck does. A file holds cases with
// blank lines between. Each is some functions, of which the first is named "pass: what it shows",
// and comments that set the scene and say what must come out:
//
//	func "hoist: an invariant load leaves the loop" (vp:ptr, vn:i64) () specialised for1 kernel 256 1 1 {
//	...
//	}
//	// given vn=100
//	// want $s = load vp ... depth=0
//	// count 1 load
//	// none check
//
// The result is listed a value a line, with parameters by name, and with depth=N for the loops
// around each. A test may add lines of its own. The patterns of want must match lines in their order.
//
// A pattern matches the start of a line, and may leave out the "v:type =" before the op. In it
// _ is any word, ... is any words, and $name is any word but the same throughout the case.
package irtest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/test/testenv"
)

func init() { pipeline.Verifying = true }

// Case is one test. A kernel's parameters follow the launch's inputs, which are named as in vcount.x.
type Case struct {
	*testing.T
	Pass  string
	Func  *ir.Func // the first of Funcs
	Funcs []*ir.Func

	directives map[string][]string
	result     []string
}

// Run calls test for each case of testdata/*.ir, and then checks what that has reported.
func Run(t *testing.T, test func(*Case)) {
	files, _ := filepath.Glob("testdata/*.ir")
	if files == nil {
		t.Fatal("testdata holds no IR")
	}
	for _, file := range files {
		text := testenv.Read(t, file)
		for source := range strings.SplitSeq(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n\n") {
			c, err := parse(source)
			if err != nil {
				t.Fatalf("%s: %v\n%s", file, err, source)
			}
			t.Run(c.Func.Name, func(t *testing.T) {
				c.T = t
				test(c)
				c.check()
			})
		}
	}
}

// Parse returns the first function of a text.
func Parse(t testing.TB, text string) *ir.Func {
	t.Helper()
	funcs, err := ir.Parse(text)
	testenv.Must(t, err)
	return funcs[0]
}

var (
	directive    = regexp.MustCompile(`(?m)^// ([a-z]+)(?: (.*))?$`)
	unnamedParam = regexp.MustCompile(`(v[\w.]+):(\w+)`)
	kernelHeader = regexp.MustCompile(`\) (linked|specialised|addressed)\b`)
)

func parse(source string) (c *Case, err error) {
	c = &Case{directives: map[string][]string{}}
	for _, match := range directive.FindAllStringSubmatch(source, -1) {
		c.directives[match[1]] = append(c.directives[match[1]], match[2])
	}
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "func ") {
			lines[i] = completeHeader(line)
		}
	}
	if c.Funcs, err = ir.Parse(strings.Join(lines, "\n")); err != nil {
		return nil, err
	} else if c.Funcs == nil {
		return nil, fmt.Errorf("a case has no function")
	}
	c.Func = c.Funcs[0]
	c.Pass, _, _ = strings.Cut(c.Func.Name, ":")
	return c, nil
}

// completeHeader gives a kernel the launch's inputs, and each parameter its name in the text.
func completeHeader(header string) string {
	start := strings.LastIndex(header[:strings.Index(header, ") (")], " (") + 2
	params := header[start:]
	if kernelHeader.MatchString(header) {
		for i := launch.NumInputs - 1; i >= 0; i-- {
			name, t := launch.InputInfo(i)
			params = fmt.Sprintf("v%s:%s, %s", name, t, params)
		}
	}
	return header[:start] + unnamedParam.ReplaceAllString(params, `$1:$2 "$1"`)
}

// Settings lists the words of the case's comments that start with a name.
func (c *Case) Settings(name string) []string {
	return strings.Fields(strings.Join(c.directives[name], " "))
}

// Has reports whether the case has such a comment.
func (c *Case) Has(name string) bool { return c.directives[name] != nil }

// Int parses a number of a setting.
func (c *Case) Int(word string) int64 {
	n, err := strconv.ParseInt(word, 0, 64)
	if err != nil {
		c.Fatal(err)
	}
	return n
}

// Say adds a line to the result.
func (c *Case) Say(format string, args ...any) {
	c.result = append(c.result, fmt.Sprintf(format, args...))
}

var valueName = regexp.MustCompile(`\bv\d+\b`)

// List verifies a function, and adds it to the result.
func (c *Case) List(f *ir.Func) {
	f.Sweep()
	if err := f.Verify(); err != nil {
		c.Fatalf("%v\n%s", err, f)
	}
	byName := func(value string) string {
		if n := int(c.Int(value[1:])); n < len(f.Params) {
			return f.Params[n].Text
		}
		return value
	}
	flow, block := f.Flow(), -1
	for line := range strings.Lines(f.String()) {
		switch line[0] {
		case 'f':
			c.Say("func%s", strings.TrimSuffix(line[strings.LastIndex(line, ")")+1:], " {\n"))
		case 'b':
			block++
			c.Say("%s", strings.TrimSpace(line))
		case '\t':
			named := valueName.ReplaceAllStringFunc(strings.TrimSpace(line), byName)
			c.Say("%s depth=%d", named, analysis.LoopDepth(flow, f.Blocks[block]))
		}
	}
}
