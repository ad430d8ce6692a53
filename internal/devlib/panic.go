package devlib

// panicValue is a panic. The linker describes a run-time error in fault, which is empty for any other.
type panicValue struct {
	fault runtimeError
	value any
}

// panicState is the item's [ir.PanicState].
type panicState struct {
	panicValue
	callee  uint64
	offered *Panic
}

// currentPanic gets its code from the front end.
func currentPanic() *panicState { return new(panicState) }

// giveUp makes the item fail, beyond recover, where Go would go on. The front end supplies its code.
func giveUp(constantReason string) {}

// Panic is the one that a function's deferred calls are running for.
type Panic struct {
	panicValue
	active bool
}

// Throw precedes a check that fails with a value of the user's.
func Throw(value any) { currentPanic().panicValue = panicValue{value: value} }

// Land starts a landing pad.
func Land(p *Panic) {
	state := currentPanic()
	p.panicValue, p.active = state.panicValue, true
	state.callee, state.offered = 0, nil
}

// Resume ends a landing pad, and reports whether the panic goes on.
func Resume(p *Panic) bool {
	if p.active {
		currentPanic().panicValue = p.panicValue
	}
	return p.active
}

// Accept returns the panic that is offered to the function with that ID, or nil.
func Accept(id uint64) (p *Panic) {
	state := currentPanic()
	if state.callee == id {
		p = state.offered
	}
	state.callee = 0
	return p
}

// Recover is recover, in a function that has accepted p.
func Recover(p *Panic) any {
	if p == nil || !p.active {
		return nil
	}
	p.active = false
	if p.fault.format != "" {
		return p.fault
	}
	return p.value
}

// runtimeError is a runtime.Error. Its format is that of [ir.StyleBounds].
type runtimeError struct {
	format   string
	operands [2]int
	unsigned bool // the first operand is
}

// NewRuntimeError is one of those that the run time lends to the standard library.
func NewRuntimeError(text string) error { return runtimeError{format: "runtime error: " + text} }

// AsFault stands for an assertion to an exported type of the run time's errors, whose messages have that start.
func AsFault(x any, start string) *runtimeError {
	if e, ok := x.(runtimeError); ok && len(e.format) >= len(start) && e.format[:len(start)] == start {
		return &e
	}
	return nil
}

// These are the Error methods of those types.

func FaultText(e *runtimeError) string  { return e.format }
func NilPanicText(*runtimeError) string { return "panic called with nil argument" }

func (runtimeError) RuntimeError() {}

func (e runtimeError) Error() string {
	format := e.format
	if end := indexByte(format, '\n'); end >= 0 && e.operands[0] < 0 && !e.unsigned {
		format = format[end+1:]
	} else if end >= 0 {
		format = format[:end]
	}
	const longestNumber = 20
	text, n, operand := make([]byte, len(format)+2*longestNumber), 0, 0
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || operand == len(e.operands) {
			text[n] = format[i]
			n++
			continue
		}
		n += copy(text[n:], FormatInteger(Verb{Letter: 'd'}, "", uint64(e.operands[operand]), operand > 0 || !e.unsigned))
		operand, i = operand+1, i+1
	}
	return frozen(text[:n])
}
