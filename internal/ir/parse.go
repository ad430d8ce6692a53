package ir

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Parse reads and verifies functions in the form of [Func.String]. Any word
// that starts with v may name a value, and any with b a block. A line's end
// may hold a comment, after two slashes.
func Parse(text string) ([]*Func, error) {
	p := &parser{}
	var funcs []*Func
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		p.line++
		p.tokens = tokenPattern().FindAllString(line, -1)
		if i := slices.IndexFunc(p.tokens, func(t string) bool { return strings.HasPrefix(t, "//") }); i >= 0 {
			p.tokens = p.tokens[:i]
		}
		switch {
		case len(p.tokens) == 0:
		case p.f == nil:
			p.header()
		case p.accept("}"):
			funcs = append(funcs, p.finish())
		default:
			p.statement()
		}
		if len(p.tokens) > 0 {
			p.fail("unexpected %s", p.tokens[0])
		}
		if p.err != nil {
			return nil, p.err
		}
	}
	if p.f != nil {
		p.fail("missing }")
	}
	return funcs, p.err
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^\s"()\[\]{}:,=@]+|\S`)
})

type parser struct {
	line   int
	tokens []string
	err    error

	f       *Func
	block   *Block
	values  map[string]*Value // a value that is used before its definition is OpInvalid
	blocks  map[string]*Block
	defined []*Block
	preds   map[*Block][]*Block // as listed
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", p.line, fmt.Sprintf(format, args...))
	}
	p.tokens = nil
}

func (p *parser) peek(i int) string {
	if i < len(p.tokens) {
		return p.tokens[i]
	}
	return ""
}

func (p *parser) next() string {
	if len(p.tokens) == 0 {
		p.fail("the line ends early")
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) accept(token string) bool { return p.peek(0) == token && p.next() == token }

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail("want %s, found %q", token, p.peek(0))
	}
}

// until reports whether more tokens come before end, which it consumes.
func (p *parser) until(end string) bool {
	p.accept(",")
	return p.err == nil && !p.accept(end)
}

func (p *parser) key(name string) bool {
	return p.peek(1) == "=" && p.accept(name) && p.accept("=")
}

func parsed[T any](p *parser, parse func(string) (T, error)) T {
	token := p.next()
	x, err := parse(token)
	if err != nil {
		p.fail("cannot read %q", token)
	}
	return x
}

func (p *parser) int() int64 {
	return parsed(p, func(s string) (int64, error) { return strconv.ParseInt(s, 0, 64) })
}

func (p *parser) string() string { return parsed(p, strconv.Unquote) }

func (p *parser) name(names []string) int {
	token := p.next()
	i := slices.Index(names, token)
	if i < 0 {
		p.fail("unknown word %q", token)
	}
	return max(i, 0)
}

// optional is name, or 0 if the next word is none of the names.
func (p *parser) optional(names []string) int {
	if p.peek(0) == "" || !slices.Contains(names, p.peek(0)) {
		return 0
	}
	return p.name(names)
}

func (p *parser) header() {
	p.expect("func")
	p.f, p.block, p.defined = &Func{Name: p.string()}, nil, nil
	p.values, p.blocks, p.preds = map[string]*Value{}, map[string]*Block{}, map[*Block][]*Block{}
	if p.key("id") {
		p.f.ID = parsed(p, func(s string) (uint64, error) { return strconv.ParseUint(s, 0, 64) })
	}
	for p.expect("("); p.until(")"); {
		name := p.next()
		p.expect(":")
		p.values[name] = p.f.NewParam(Type(p.name(typeNames)), "")
		if strings.HasPrefix(p.peek(0), `"`) {
			p.values[name].Text = p.string()
		}
		for p.err == nil && p.peek(0) != "," && p.peek(0) != ")" {
			p.access(&p.values[name].Access)
		}
	}
	for p.expect("("); p.until(")"); {
		p.f.Results = append(p.f.Results, Type(p.name(typeNames)))
	}
	p.f.Stage, p.f.Launch = Stage(p.optional(stageNames)), LaunchKind(p.optional(launchNames))
	if p.accept("kernel") {
		p.f.Stage = cmp.Or(p.f.Stage, Lowered)
		p.f.Kernel = &Kernel{GroupSize: [3]int{int(p.int()), int(p.int()), int(p.int())}}
		if p.key("frame") {
			p.f.Kernel.FrameBytes = p.int()
		}
		p.f.Kernel.FastMath = p.accept("fastmath")
		if p.key("mingroups") {
			p.f.Kernel.MinGroups = int(p.int())
		}
		p.f.Kernel.Lockstep = p.accept("lockstep")
	}
	p.f.Pos = p.pos()
	p.expect("{")
}

func (p *parser) pos() *Pos {
	if !p.accept("@") {
		return nil
	}
	pos := &Pos{File: p.string(), Line: int(p.int()), Col: int(p.int()), Func: p.string()}
	if p.key("pkg") {
		pos.Pkg = p.string()
	}
	pos.Caller = p.pos()
	return pos
}

func (p *parser) statement() {
	exit := slices.Index(exitNames, p.peek(0))
	switch {
	case p.peek(1) == ":" && p.peek(0)[0] == 'b':
		p.block = p.blockNamed(p.next())
		if slices.Contains(p.defined, p.block) {
			p.fail("the block is defined twice")
		}
		p.defined = append(p.defined, p.block)
		p.expect(":")
		p.preds[p.block] = p.blockList()
	case p.block == nil:
		p.fail("want a block's label")
	case exit >= 0:
		p.next()
		p.block.Exit, p.block.Args, p.block.Succs = Exit(exit), p.operands(), p.blockList()
		for _, succ := range p.block.Succs {
			succ.Preds = append(succ.Preds, p.block)
		}
		p.block = nil
	default:
		p.value()
	}
}

func (p *parser) blockNamed(name string) *Block {
	if p.blocks[name] == nil {
		p.blocks[name] = p.f.NewBlock()
	}
	return p.blocks[name]
}

func (p *parser) blockList() (blocks []*Block) {
	for len(p.tokens) > 0 {
		blocks = append(blocks, p.blockNamed(p.next()))
	}
	return blocks
}

func (p *parser) valueNamed(name string) *Value {
	if p.values[name] == nil {
		p.values[name] = p.f.NewValue(OpInvalid, Void)
	}
	return p.values[name]
}

func (p *parser) operands() (args []*Value) {
	for {
		switch {
		case p.peek(1) == "(":
			args = append(args, p.constant())
		case strings.HasPrefix(p.peek(0), "v"):
			args = append(args, p.valueNamed(p.next()))
		default:
			return args
		}
	}
}

func (p *parser) constant() *Value {
	t := Type(p.name(typeNames))
	p.expect("(")
	defer p.expect(")")
	switch {
	case strings.HasPrefix(p.peek(0), "#"):
		return p.f.Const(t, int64(parsed(p, func(s string) (uint64, error) { return strconv.ParseUint(s[1:], 16, 64) })))
	case t.IsFloat():
		return p.f.Float(t, parsed(p, func(s string) (float64, error) { return strconv.ParseFloat(s, int(t.Bits())) }))
	}
	return p.f.Const(t, p.int())
}

func (p *parser) value() {
	var v *Value
	if p.peek(1) == ":" {
		if v = p.valueNamed(p.next()); v.Op != OpInvalid {
			p.fail("the value is defined twice")
			return
		}
		p.expect(":")
		v.Type = Type(p.name(typeNames))
		p.expect("=")
	} else {
		v = p.f.NewValue(OpInvalid, Void)
	}
	name := p.next()
	op := slices.IndexFunc(ops[:], func(info opInfo) bool { return info.name == name })
	if op <= int(OpParam) {
		p.fail("unknown op %q", name)
		return
	}
	v.Op, v.Args = Op(op), p.operands()
	p.block.Append(v)
	for len(p.tokens) > 0 {
		p.attribute(v)
	}
}

func (p *parser) attribute(v *Value) {
	switch {
	case p.key("imm"):
		v.Imm = p.int()
	case p.key("size"):
		v.Size = p.int()
	case p.key("text"):
		v.Text = p.string()
	case p.key("site"):
		v.Site = int32(p.int())
	case p.peek(0) == "@":
		v.Pos = p.pos()
	case p.accept("["):
		part := Part{Style: Style(p.name(styleNames)), Format: p.string()}
		for p.until("]") {
			part.Args = append(part.Args, ArgKind(p.name(argNames)))
		}
		v.Msg = append(v.Msg, part)
	default:
		p.access(&v.Access)
	}
}

func (p *parser) access(a *Access) {
	switch {
	case p.key("cell"):
		a.Cell = Cell(p.name(cellNames))
	case p.key("space"):
		a.Space = Space(p.name(spaceNames))
	case p.key("role"):
		a.Role = Role(p.name(roleNames))
	case p.key("class"):
		a.Class = uint16(p.int())
	default:
		a.Flags |= 1 << p.name(flagNames)
	}
}

func (p *parser) finish() *Func {
	f := p.f
	p.f = nil
	if len(p.defined) != len(f.Blocks) {
		p.fail("a block is used but not defined")
		return nil
	}
	f.Blocks = p.defined
	for b, preds := range p.preds {
		if preds != nil {
			b.Preds = preds
		}
	}
	if err := f.Verify(); err != nil {
		p.fail("%v", err)
	}
	return f
}
