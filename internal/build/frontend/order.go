package frontend

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Go fixes the order of a statement's calls, but not when it reads variables or
// checks indexes. go/ssa does all from left to right. gc first copies the results
// of calls and a few other expressions to temporaries, and evaluates what is left
// only where it is used (see cmd/compile/internal/walk/order.go):
//
//	p, q := n, inc(&n)    go/ssa: t0 = *n; t1 = inc(n)    gc: t1 = inc(n); t0 = *n
//
// This file gives a function's instructions gc's order. Within a statement, each
// instruction waits until an eager expression or the statement's end needs it.

// order is the instructions of a function, less debug references, in gc's order.
type order struct {
	blocks [][]ssa.Instruction                 // by the block's index
	moved  map[ssa.Instruction]*ssa.BasicBlock // those that wait for the result of && or ||
}

// find tells where instr runs.
func (o *order) find(instr ssa.Instruction) (b *ssa.BasicBlock, index int) {
	b = cmp.Or(o.moved[instr], instr.Block())
	return b, slices.Index(o.blocks[b.Index], instr)
}

// statement is source that gc orders as one: a simple statement, or an expression in the header of another.
type statement struct {
	start, end token.Pos
	// yieldKey is set for the variables of a range over a function. gc assigns
	// the key before it evaluates the value's operands, unlike in other loops.
	yieldKey ast.Expr

	evaluated token.Pos // the end of the last expression that cannot wait any longer
	calls     []*ssa.Call
}

func (st *statement) holds(pos token.Pos) bool { return st != nil && st.start <= pos && pos < st.end }

// waiting is the part of a statement that has been read and has no place yet.
type waiting struct {
	*statement
	instrs []ssa.Instruction
	refs   []*ssa.DebugRef
}

type scheduler struct {
	c          *Compiler
	info       *types.Info
	statements []*statement      // by position
	copied     map[ast.Expr]bool // operands that are eager because of where they stand

	order
	block *ssa.BasicBlock
	waiting
	unplaced map[ssa.Instruction]bool
	carried  map[*ssa.BasicBlock]waiting
	tooLate  []token.Pos
}

// schedule also lists the positions of the instructions that it cannot move to where gc has them.
func (c *Compiler) schedule(fn *ssa.Function) (_ *order, tooLate []token.Pos) {
	s := &scheduler{
		c:        c,
		order:    order{make([][]ssa.Instruction, len(fn.Blocks)), map[ssa.Instruction]*ssa.BasicBlock{}},
		copied:   map[ast.Expr]bool{},
		unplaced: map[ssa.Instruction]bool{},
		carried:  map[*ssa.BasicBlock]waiting{},
	}
	if syntax := fn.Syntax(); syntax != nil {
		s.info = c.config.Source(packageOf(fn)).Info
		s.findStatements(syntax)
	}
	for _, b := range reversePostorder(fn.Blocks[0]) {
		s.block, s.waiting = b, s.carried[b]
		for _, instr := range b.Instrs {
			s.read(instr)
		}
	}
	if fn.Recover != nil {
		s.blocks[fn.Recover.Index] = slices.DeleteFunc(slices.Clone(fn.Recover.Instrs), isDebugRef)
	}
	return &s.order, s.tooLate
}

func (s *scheduler) findStatements(function ast.Node) {
	add := func(n ast.Node) {
		if n != nil {
			s.statements = append(s.statements, &statement{start: n.Pos(), end: n.End()})
		}
	}
	ast.Inspect(function, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return n == function
		case *ast.AssignStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.ReturnStmt, *ast.DeferStmt, *ast.ValueSpec:
			add(n)
		case *ast.IfStmt:
			add(n.Cond)
		case *ast.ForStmt:
			add(n.Cond)
		case *ast.SwitchStmt:
			add(n.Tag)
		case *ast.CaseClause:
			for _, e := range n.List {
				add(e)
			}
		case *ast.RangeStmt:
			add(n.X)
			if n.Key != nil {
				variables := &statement{start: n.Key.Pos(), end: n.TokPos}
				if n == function {
					variables.yieldKey = n.Key
				}
				s.statements = append(s.statements, variables)
			}
		case *ast.SliceExpr:
			for _, bound := range []ast.Expr{n.Low, n.High, n.Max} {
				bound = ast.Unparen(bound)
				s.copied[bound] = !s.isName(bound)
			}
		case *ast.CallExpr:
			// go/ssa may keep no trace of new(x) but x.
			if id, ok := ast.Unparen(n.Fun).(*ast.Ident); ok && s.info.Uses[id] == types.Universe.Lookup("new") {
				s.copied[ast.Unparen(n.Args[0])] = true
			}
		}
		return true
	})
	slices.SortFunc(s.statements, func(a, b *statement) int { return cmp.Compare(a.start, b.start) })
}

// enter moves to the statement at pos, which may be none.
func (s *scheduler) enter(pos token.Pos) {
	if !pos.IsValid() || s.holds(pos) {
		return
	}
	s.finish(nil)
	s.statement = nil
	next, _ := slices.BinarySearchFunc(s.statements, pos+1, func(st *statement, pos token.Pos) int {
		return cmp.Compare(st.start, pos)
	})
	if next > 0 && s.statements[next-1].holds(pos) {
		s.statement = s.statements[next-1]
	}
}

func (s *scheduler) read(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Phi:
		s.emit(instr)
		return
	case *ssa.DebugRef:
		s.enter(instr.Expr.Pos())
		if s.statement != nil && !instr.IsAddr {
			s.refs = append(s.refs, instr)
		}
		return
	case *ssa.If:
		if join := s.logicalJoin(); join != nil {
			s.carry(instr, join)
			return
		}
	case *ssa.Store:
		if !s.fills(instr) { // the store of a variadic argument has its value's position, which may be anywhere
			s.enter(instr.Pos())
		}
	default:
		s.enter(instr.Pos())
	}
	switch {
	case s.storesYieldKey(instr):
		s.evaluateEager(s.yieldKey.End())
		s.demandOperands(instr)
		s.emit(instr)
		if s.evaluated > s.yieldKey.End() {
			s.tooLate = append(s.tooLate, instr.Pos())
		}
	case s.canWait(instr):
		s.instrs, s.unplaced[instr] = append(s.instrs, instr), true
	default:
		s.finish(instr)
	}
}

func (s *scheduler) storesYieldKey(instr ssa.Instruction) bool {
	store, ok := instr.(*ssa.Store)
	if !ok || s.statement == nil || s.yieldKey == nil {
		return false
	}
	return within(store.Pos(), s.yieldKey) && !s.fills(store)
}

// fills reports whether store fills a literal or a variable that the statement makes.
func (s *scheduler) fills(store *ssa.Store) bool {
	for address := store.Addr; ; {
		switch part := address.(type) {
		case *ssa.FieldAddr:
			address = part.X
		case *ssa.IndexAddr:
			address = part.X
		default:
			variable, ok := address.(*ssa.Alloc)
			return ok && s.holds(variable.Pos())
		}
	}
}

func (s *scheduler) canWait(instr ssa.Instruction) bool {
	if s.statement == nil {
		return false
	}
	switch instr := instr.(type) {
	case *ssa.Call:
		return instr.Pos().IsValid() // any other is part of a range loop
	case *ssa.Store:
		return s.fills(instr)
	case *ssa.MapUpdate:
		made, ok := instr.Map.(*ssa.MakeMap)
		return ok && s.holds(made.Pos())
	case *ssa.Next, *ssa.Select:
		return false
	}
	_, isValue := instr.(ssa.Value)
	return isValue
}

// logicalJoin is the block that has the result of the && or || that this block ends by starting.
func (s *scheduler) logicalJoin() *ssa.BasicBlock {
	for _, b := range s.block.Dominees() {
		for _, phi := range phisOf(b) {
			if isLogical := phi.Comment == "&&" || phi.Comment == "||"; isLogical && s.holds(phi.Pos()) {
				return b
			}
		}
	}
	return nil
}

// carry ends the block with the first test of && or ||, which are eager. The rest of the statement waits for join.
func (s *scheduler) carry(test *ssa.If, join *ssa.BasicBlock) {
	if len(s.refs) > 0 {
		tested := s.refs[len(s.refs)-1].Expr.End()
		s.evaluateEager(tested)
		s.evaluated = max(s.evaluated, tested)
	}
	s.demand(test.Cond)
	s.emit(test)
	s.instrs = slices.DeleteFunc(s.instrs, func(instr ssa.Instruction) bool { return !s.unplaced[instr] })
	s.carried[join], s.waiting = s.waiting, waiting{}
}

// finish places all that waits, and then last, unless that is nil.
func (s *scheduler) finish(last ssa.Instruction) {
	if len(s.instrs) > 0 {
		s.evaluateEager(s.end)
		// gc saves the later operands of a parallel assignment before it makes the first.
		for _, instr := range s.instrs {
			if v, ok := instr.(ssa.Value); ok && !s.isAwaited(v, last) {
				s.demand(v)
			}
		}
		if last != nil {
			s.demandOperands(last)
		}
		for _, instr := range s.instrs {
			s.place(instr)
		}
	}
	s.instrs, s.refs = nil, nil
	if last != nil {
		s.emit(last)
	}
}

func (s *scheduler) isAwaited(v ssa.Value, last ssa.Instruction) bool {
	return slices.ContainsFunc(users(v), func(user ssa.Instruction) bool { return user == last || s.unplaced[user] })
}

// eager is a value that gc copies to a temporary, when its walk over the statement has come to a position.
type eager struct {
	at    token.Pos
	value ssa.Value
}

// evaluateEager places the eager expressions that end by a position. They are
// sorted because go/ssa evaluates the index of a string or an array before it.
func (s *scheduler) evaluateEager(limit token.Pos) {
	var all []eager
	for _, ref := range s.refs {
		all = append(all, s.eagerParts(ref)...)
	}
	slices.SortStableFunc(all, func(a, b eager) int { return cmp.Compare(a.at, b.at) })
	for _, e := range all {
		if e.at > limit {
			break
		}
		if call, ok := e.value.(*ssa.Call); ok && s.unplaced[call] {
			s.noteCall(call, e.at)
		}
		s.demand(e.value)
	}
}

// noteCall finds a call that go/ssa puts after an && or || to its right, as in f()[pick(a && b)].
func (s *scheduler) noteCall(call *ssa.Call, end token.Pos) {
	s.calls = append(s.calls, call)
	if end < s.evaluated && slices.ContainsFunc(s.calls, func(call *ssa.Call) bool { return s.c.mayWrite(&call.Call) }) {
		s.tooLate = append(s.tooLate, call.Pos())
	}
}

// eagerParts lists what gc copies to temporaries for an expression itself, and not for its operands.
func (s *scheduler) eagerParts(ref *ssa.DebugRef) (parts []eager) {
	e := ref.Expr
	if s.isEager(e, ref.X) || s.copied[e] || s.isCopiedToBox(e, ref.X) {
		parts = append(parts, eager{e.End(), ref.X})
	}
	// Structs and arrays are compared by address.
	comparison, _ := ref.X.(*ssa.BinOp)
	if written, ok := e.(*ast.BinaryExpr); ok && comparison != nil && isAggregate(comparison.X.Type()) {
		if !s.info.Types[written.X].Addressable() {
			parts = append(parts, eager{e.End(), comparison.X})
		}
		if !s.info.Types[written.Y].Addressable() {
			parts = append(parts, eager{e.End(), comparison.Y})
		}
	}
	return parts
}

func (s *scheduler) isEager(e ast.Expr, v ssa.Value) bool {
	switch e := e.(type) {
	case *ast.SliceExpr:
		return true
	case *ast.CompositeLit:
		return has[*types.Map](v.Type())
	case *ast.TypeAssertExpr:
		// An assertion to a pointer, or to a type that depends on a type parameter, is not.
		assertion, ok := v.(*ssa.TypeAssert)
		return ok && types.Identical(s.info.TypeOf(e), assertion.Type()) && !s.c.isPointerShaped(assertion.Type())
	case *ast.CallExpr:
		if !s.info.Types[e.Fun].IsType() {
			return !isUnsafeBuiltin(v)
		}
		conversion, ok := v.(*ssa.Convert)
		return ok && has[*types.Slice](conversion.Type()) // of a string
	}
	return false
}

func isUnsafeBuiltin(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	return ok && slices.Contains([]string{"Add", "Slice", "SliceData", "String", "StringData"}, builtinName(call))
}

func (s *scheduler) isName(e ast.Expr) bool {
	if qualified, ok := e.(*ast.SelectorExpr); ok {
		return s.info.Selections[qualified] == nil
	}
	_, ok := e.(*ast.Ident)
	return ok
}

// isCopiedToBox reports whether e has no address, and goes into an interface by a routine of the run time that takes one.
func (s *scheduler) isCopiedToBox(e ast.Expr, v ssa.Value) bool {
	if tv, ok := s.info.Types[e]; !ok || tv.Addressable() || v.Referrers() == nil {
		return false
	}
	isBoxed := false
	for _, user := range *v.Referrers() {
		switch user := user.(type) {
		case *ssa.MakeInterface:
			isBoxed = true
		case *ssa.DebugRef:
			if !s.holds(user.Pos()) {
				return false // a variable has taken it to another statement
			}
		}
	}
	if !isBoxed {
		return false
	}
	l := s.c.layout(v.Type())
	isWord := l.size > 1 && l.size == sizes.Alignof(v.Type()) && !l.hasPointers()
	sole := soleComponent(v.Type())
	return !isWord && !is(sole, types.IsString) && !has[*types.Slice](sole)
}

// soleComponent looks through structs of one field and arrays of one element.
func soleComponent(t types.Type) types.Type {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		if u.NumFields() == 1 {
			return soleComponent(u.Field(0).Type())
		}
	case *types.Array:
		if u.Len() == 1 {
			return soleComponent(u.Elem())
		}
	}
	return t
}

func (s *scheduler) demand(v ssa.Value) {
	if instr, ok := v.(ssa.Instruction); ok {
		s.place(instr)
	}
}

// place emits an instruction that waits, after all that it needs.
func (s *scheduler) place(instr ssa.Instruction) {
	if !s.unplaced[instr] {
		return
	}
	delete(s.unplaced, instr)
	s.demandOperands(instr)
	s.emit(instr)
	switch made := instr.(type) {
	case *ssa.Alloc, *ssa.MakeMap:
		s.fill(made.(ssa.Value))
	}
}

// fill places the stores that wait to initialise what is at an address.
func (s *scheduler) fill(address ssa.Value) {
	for _, user := range users(address) {
		switch user := user.(type) {
		case *ssa.FieldAddr, *ssa.IndexAddr:
			s.fill(user.(ssa.Value))
		case *ssa.Store:
			if user.Addr == address {
				s.place(user)
			}
		case *ssa.MapUpdate:
			if user.Map == address {
				s.place(user)
			}
		}
	}
}

// demandOperands follows gc, which evaluates a stored value before its address, and arguments before the callee.
func (s *scheduler) demandOperands(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Store:
		s.demand(instr.Val)
	case ssa.CallInstruction:
		for _, arg := range instr.Common().Args {
			s.demand(arg)
		}
	}
	for _, operand := range instr.Operands(nil) {
		s.demand(*operand)
	}
}

func (s *scheduler) emit(instr ssa.Instruction) {
	if instr.Block() != s.block {
		s.moved[instr] = s.block
	}
	s.blocks[s.block.Index] = append(s.blocks[s.block.Index], instr)
}
