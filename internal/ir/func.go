package ir

import (
	"fmt"
	"math"
	"slices"
)

// Func is a function. In portable IR its first parameter is its closure, which
// a function that captures nothing ignores.
type Func struct {
	Name    string // as Go spells it; any text
	ID      uint64 // what calls name it by
	Pos     *Pos
	Params  []*Value
	Results []Type
	Blocks  []*Block // the first is the entry, and has no predecessors
	Stage   Stage
	Launch  LaunchKind // set for a kernel by the linker
	Kernel  *Kernel    // set from Specialised on

	numValues, numBlocks int32
	consts               map[constKey]*Value
}

// Kernel is what a target must know of a lowered function beside its code.
// Its parameters are never Bool.
type Kernel struct {
	GroupSize  [3]int
	FrameBytes int64 // each item's private memory
	FastMath   bool  // float32 arithmetic may flush subnormals
	// MinGroups asks the target to leave registers for this many groups on a
	// compute unit, and lets it use all the rest. 0 leaves that to the driver.
	MinGroups int
	// Lockstep makes the group, which is one row, a single sub-group, on a target whose threads are a vector's lanes.
	// All its threads reach each barrier, and one that aborts ends the rest.
	Lockstep bool
}

// Pos is a place in Go source.
type Pos struct {
	File      string
	Line, Col int
	Func      string // the function that holds it
	Pkg       string // that function's import path
	Caller    *Pos   // the call that was inlined, if any
}

func (p *Pos) String() string {
	if p == nil {
		return "?"
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

// Describe puts the place before a problem, and after it each call that was inlined, on a line of its own.
func (p *Pos) Describe(problem string) string {
	text := p.String() + ": " + problem
	for ; p != nil && p.Caller != nil; p = p.Caller {
		text += fmt.Sprintf("\n\t%s, called at %s", p.Func, p.Caller)
	}
	return text
}

// Value is an operation and its result. [Op] says which fields each uses.
type Value struct {
	ID     int32 // dense in its function, below [Func.NumValues]
	Op     Op
	Type   Type
	Access Access
	// Site tells a call from every other in its kernel, the other copies that inlining
	// has made of it among them. It is the same in each link of the kernel.
	// A check gets one while a variant is made, and its copies keep it.
	Site  int32
	Args  []*Value
	Imm   int64
	Size  int64
	Text  string
	Msg   Message
	Block *Block // nil for constants and parameters
	Pos   *Pos   // may be nil
}

// Exit is the way control leaves a block.
type Exit uint8

const (
	// ExitUnreachable is never reached: a check before it always fails.
	ExitUnreachable Exit = iota
	ExitJump
	ExitBranch // to Succs[0] if Args[0] holds, else to Succs[1]; the two differ
	ExitReturn // with Args
	// ExitAbort ends an item that has panicked and has left its record. The
	// launch's results no longer matter, so a target may stop other items too,
	// but it must not leave any waiting or looping for ever around a barrier.
	// Such blocks are cold.
	ExitAbort
)

var exitNames = []string{"unreachable", "jump", "branch", "return", "abort"}

// Block is a basic block. Its phis come first.
type Block struct {
	ID           int32 // dense in its function, below [Func.NumBlocks]
	Func         *Func
	Values       []*Value
	Exit         Exit
	Args         []*Value
	Succs, Preds []*Block
}

type constKey struct {
	t    Type
	bits int64
}

// NewFunc returns a function with an empty entry block.
func NewFunc(name string) *Func {
	f := &Func{Name: name}
	f.NewBlock()
	return f
}

func (f *Func) Entry() *Block { return f.Blocks[0] }

// NumValues bounds the IDs of values, for tables indexed by them.
func (f *Func) NumValues() int { return int(f.numValues) }

// NumBlocks bounds the IDs of blocks.
func (f *Func) NumBlocks() int { return int(f.numBlocks) }

// NewBlock appends an empty block.
func (f *Func) NewBlock() *Block {
	b := &Block{ID: f.numBlocks, Func: f}
	f.numBlocks++
	f.Blocks = append(f.Blocks, b)
	return b
}

// RenumberBlocks closes the gaps that dropped blocks leave among the IDs, by which each analysis sizes its tables.
func (f *Func) RenumberBlocks() {
	for i, b := range f.Blocks {
		b.ID = int32(i)
	}
	f.numBlocks = int32(len(f.Blocks))
}

// NewValue returns a value that is in no block yet.
func (f *Func) NewValue(op Op, t Type, args ...*Value) *Value {
	f.numValues++
	return &Value{ID: f.numValues - 1, Op: op, Type: t, Args: args}
}

// CloneValue returns a value like v, with its own list of the same operands, in no block yet.
func (f *Func) CloneValue(v *Value) *Value {
	c := *v
	c.ID, c.Args, c.Block = f.numValues, slices.Clone(v.Args), nil
	f.numValues++
	return &c
}

// NewParam appends a parameter.
func (f *Func) NewParam(t Type, name string) *Value {
	v := f.NewValue(OpParam, t)
	v.Imm, v.Text = int64(len(f.Params)), name
	f.Params = append(f.Params, v)
	return v
}

// Const returns the function's one constant of that type and bits.
func (f *Func) Const(t Type, bits int64) *Value {
	key := constKey{t, Canonical(t, bits)}
	v := f.consts[key]
	if v == nil {
		if f.consts == nil {
			f.consts = map[constKey]*Value{}
		}
		v = f.NewValue(OpConst, t)
		v.Imm = key.bits
		f.consts[key] = v
	}
	return v
}

// Bool returns a Bool constant.
func (f *Func) Bool(x bool) *Value { return f.Const(Bool, fromBool(x)) }

// Float returns an F32 or F64 constant.
func (f *Func) Float(t Type, x float64) *Value { return f.Const(t, FromFloat(t, x)) }

// Canonical is the form in which constants and [Eval] hold a value: an I32 is
// sign-extended, an F32's bits are zero-extended, and a Bool is 0 or 1.
func Canonical(t Type, bits int64) int64 {
	switch t {
	case Bool:
		return bits & 1
	case I32:
		return int64(int32(bits))
	case F32:
		return bits & math.MaxUint32
	}
	return bits
}

func (v *Value) IsConst() bool { return v.Op == OpConst }

// Is reports whether v is the constant with these canonical bits.
func (v *Value) Is(bits int64) bool { return v.Op == OpConst && v.Imm == bits }

// IsConstantLoad reports whether v is a load that gives the same result whenever it is made.
func (v *Value) IsConstantLoad() bool { return v.Op == OpLoad && v.Access.IsReadOnly() }

// IsNilTest reports whether v compares something with nil or zero.
func (v *Value) IsNilTest() bool { return (v.Op == OpEq || v.Op == OpNe) && v.Args[1].Is(0) }

// Constants lists those of an [OpExcept] or an [OpGuard].
func (v *Value) Constants() []int64 {
	constants := make([]int64, len(v.Args)-1)
	for i, c := range v.Args[1:] {
		constants[i] = c.Imm
	}
	return constants
}

// Float is the value of a float constant.
func (v *Value) Float() float64 { return ToFloat(v.Type, v.Imm) }

// ReplaceWith makes every use of v a use of w, from the next [Func.Sweep] on.
func (v *Value) ReplaceWith(w *Value) {
	*v = Value{ID: v.ID, Op: OpCopy, Type: v.Type, Args: []*Value{w}, Block: v.Block}
}

// Delete removes v, which must be unused, at the next [Func.Sweep].
func (v *Value) Delete() { *v = Value{ID: v.ID, Block: v.Block} }

// Resolved is the value that v stands for after replacements.
func (v *Value) Resolved() *Value {
	for v.Op == OpCopy {
		v = v.Args[0]
	}
	return v
}

// Sweep carries out the replacements and deletions made since the last one.
func (f *Func) Sweep() {
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool { return v.Op == OpCopy || v.Op == OpInvalid })
		for _, v := range b.Values {
			resolveAll(v.Args)
		}
		resolveAll(b.Args)
	}
}

func resolveAll(values []*Value) {
	for i, v := range values {
		values[i] = v.Resolved()
	}
}

// Values yields the values of every block, in order.
func (f *Func) Values(yield func(*Value) bool) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !yield(v) {
				return
			}
		}
	}
}

// UseCounts gives, by ID, how many operands and exits use each value.
func (f *Func) UseCounts() []int32 {
	uses := make([]int32, f.numValues)
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			for _, arg := range v.Args {
				uses[arg.ID]++
			}
		}
		for _, arg := range b.Args {
			uses[arg.ID]++
		}
	}
	return uses
}

// Clone returns a deep copy in which values and blocks keep their IDs.
func (f *Func) Clone() *Func {
	g := &Func{Name: f.Name, ID: f.ID, Pos: f.Pos, Results: f.Results, Stage: f.Stage, Launch: f.Launch,
		numValues: f.numValues, numBlocks: f.numBlocks, consts: make(map[constKey]*Value, len(f.consts))}
	if f.Kernel != nil {
		g.Kernel = new(*f.Kernel)
	}
	values, blocks := make([]*Value, f.numValues), make([]*Block, f.numBlocks)
	for key, v := range f.consts {
		values[v.ID] = new(*v)
		g.consts[key] = values[v.ID]
	}
	for _, v := range f.Params {
		values[v.ID] = new(*v)
	}
	for _, b := range f.Blocks {
		blocks[b.ID] = &Block{ID: b.ID, Func: g, Exit: b.Exit}
		for _, v := range b.Values {
			values[v.ID] = new(*v)
		}
	}
	value := func(v *Value) *Value { return values[v.ID] }
	block := func(b *Block) *Block { return blocks[b.ID] }
	g.Params, g.Blocks = mapped(f.Params, value), mapped(f.Blocks, block)
	for _, b := range f.Blocks {
		c := block(b)
		c.Values, c.Args = mapped(b.Values, value), mapped(b.Args, value)
		c.Succs, c.Preds = mapped(b.Succs, block), mapped(b.Preds, block)
		for _, v := range c.Values {
			v.Args, v.Block = mapped(v.Args, value), c
		}
	}
	return g
}

func mapped[T any](s []T, f func(T) T) []T {
	out := make([]T, len(s))
	for i, x := range s {
		out[i] = f(x)
	}
	return out
}
