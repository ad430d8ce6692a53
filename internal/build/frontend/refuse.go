package frontend

import (
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
	"github.com/sickle/sickle/internal/ir"
)

// refusal says why some code cannot run, and what to write instead.
type refusal struct{ reason, advice string }

type problem struct {
	pos token.Pos
	refusal
}

var (
	noChannels   = refusal{"a channel cannot be used in a kernel", "write results to a slice, and count with sync/atomic"}
	noGoroutines = refusal{"a kernel cannot start a goroutine", "call the function, or launch more items"}
	noUnsafe     = refusal{"a kernel cannot use unsafe pointers in this way",
		"use typed pointers and slices, math.Float32bits, or encoding/binary"}
	noLateCall = refusal{"a kernel cannot evaluate this before the && or || in the index to its right",
		"compute the index in a statement of its own"}
)

// refuse stands in for code that cannot run, and returns a value to go on with.
func (s *builder) refuse(r refusal) value {
	s.refuseAt(problem{s.pos, r})
	return value{}
}

func (s *builder) cannot(reason, advice string) value { return s.refuse(refusal{reason, advice}) }

func (s *builder) refuseAt(p problem) {
	if !slices.Contains(s.out.problems, p) {
		s.out.problems = append(s.out.problems, p)
	}
	pos := s.pos
	s.at(p.pos)
	s.Op(ir.OpRefuse).Text = p.reason
	s.at(pos)
	s.unreachable()
}

// needSource stands in for code whose package has not been loaded.
func (s *builder) needSource(path string) value {
	s.out.missing = append(s.out.missing, path)
	s.Op(ir.OpRefuse).Text = "the source of package " + path + " was not loaded"
	s.unreachable()
	return value{}
}

// forbidden tells why a library function is refused by name, if it is.
func (c *Compiler) forbidden(fn *ssa.Function) (r refusal, ok bool) {
	const hostOnly = "works only on the host, so a kernel cannot call it"
	switch name, row := nameOf(fn), c.standInFor(fn); {
	case row.Kind == stdlib.Refused:
		r = refusal{row.Text, row.Advice}
	case row.Kind == stdlib.Memo:
		r = refusal{hostOnly, "call it before the launch, and call its result once there too"}
	case name == stdlib.Name{Package: Module, Member: "NewLocal"}:
		r = refusal{hostOnly, "call it before the launch, and let the kernel capture the result"}
	case strings.HasPrefix(name.Package, Module) && token.IsExported(name.Member) && takesQueueOrBuffer(fn):
		r = refusal{hostOnly, "call it before or after the launch; inside a kernel, use a loop or package group"}
	case name.Package == Module+"/internal/runtime" && !c.isInTest(fn):
		r = refusal{reason: hostOnly}
	default:
		return r, false
	}
	r.reason = c.funcName(fn) + " " + r.reason
	return r, true
}

func (c *Compiler) isInTest(fn *ssa.Function) bool {
	return strings.HasSuffix(c.prog.Fset.Position(fn.Pos()).Filename, "_test.go")
}

// takesQueueOrBuffer looks at fn's receiver, or else its first parameter.
func takesQueueOrBuffer(fn *ssa.Function) bool {
	first := fn.Signature.Recv()
	if first == nil && fn.Signature.Params().Len() > 0 {
		first = fn.Signature.Params().At(0)
	}
	hostTypes := []string{"*" + Module + ".Queue", "*" + Module + ".Buffer"}
	return first != nil && slices.Contains(hostTypes, first.Type().String())
}

// isWrapper reports whether go/ssa made fn up to call a method.
func isWrapper(fn *ssa.Function) bool {
	kinds := []string{"wrapper for ", "bound method wrapper for ", "thunk for ", "instantiation wrapper of "}
	return slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(fn.Synthetic, kind) })
}
