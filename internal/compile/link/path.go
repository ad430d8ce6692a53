package link

import (
	"cmp"
	"fmt"
)

// Path says how the host computes a value, from the launch's closure and package variables.
// A linker has one *Path for each, so it names that value in every link of a body.
type Path struct {
	operation
	name  string // of an input or a package variable; for a table, the map's type
	args  [3]*Path
	nodes int // in the whole tree
}

// maxPathNodes stops the host from taking over long computations.
const maxPathNodes = 256

func (l *Linker) intern(p Path) *Path {
	p.nodes = 1
	for _, arg := range p.args {
		if arg != nil {
			p.nodes += arg.nodes
		}
	}
	if l.paths[p] == nil {
		l.paths[p] = new(p)
	}
	return l.paths[p]
}

// whole strips the fields and elements from an address.
func (p *Path) whole() *Path {
	for p.kind == stepField || p.kind == stepElement {
		p = p.args[0]
	}
	return p
}

// String is the name of the parameter that holds the value, as in "body+24.pointerptr+8.i64".
// These names are part of version 1 of emitted kernels, which docs/interop.md describes.
func (p *Path) String() string {
	base := p.args[0]
	switch p.kind {
	case stepBody:
		return "body"
	case stepGlobal:
		return "&" + p.name
	case stepConst:
		return cmp.Or(p.name, fmt.Sprint(p.imm))
	case stepLocal:
		return "local:" + base.String()
	case stepCompute:
		var args string
		for _, arg := range p.args {
			if arg != nil {
				args += arg.String() + ","
			}
		}
		return fmt.Sprintf("%s.%s(%s)", p.op, p.t, args)
	case stepField:
		return plus(base, p.imm)
	case stepElement:
		return fmt.Sprintf("%s[%s*%d/%d]", base, p.args[1], p.imm, p.size)
	case stepCount:
		return fmt.Sprintf("%s.count/%d/%d", base, p.imm, p.size)
	case stepLoad:
		return fmt.Sprintf("%s.%s%s%s", plus(base, p.imm), p.access.Role, p.access.Cell, p.name)
	case stepCode:
		return base.String() + ".code"
	case stepMap:
		return base.String() + ".table"
	case stepType:
		return base.String() + ".type"
	}
	return p.name
}

func plus(base *Path, offset int64) string {
	if offset == 0 {
		return base.String()
	}
	return fmt.Sprintf("%s+%d", base, offset)
}

// Known is memory that leads to func values whose code the source shows. ID is set if it is a closure.
type Known struct {
	ID    uint64
	Words map[int64]*Known // what the pointer at an offset leads to
}

// at is what a path from the body leads to, or nil.
func (body *Known) at(p *Path) *Known {
	if p.kind == stepBody {
		return body
	}
	if p.kind == stepLoad {
		if holder := body.at(p.args[0]); holder != nil {
			return holder.Words[p.imm]
		}
	}
	return nil
}
