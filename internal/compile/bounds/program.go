// Package bounds proves facts about a kernel's integers from the values of a
// launch. It analyses the kernel once, into a straight line of interval
// arithmetic that the host can run at every launch.
package bounds

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Claim is something that may hold of a value in a launch.
type Claim struct {
	Value int32 // its ID
	Kind  Kind
}

// Kind is what a claim says.
type Kind uint8

const (
	// Holds says that a check passes, a comparison is true, or the value is its
	// first choice: a min's or a max's first operand, a remainder's dividend,
	// or a loaded length's least bound, as in a matrix whose rows are all as long.
	Holds Kind = iota
	Fails      // the opposite; a remainder is its dividend less its divisor
	// Small says that the op gives the same result on the low 32 bits of its
	// operands, taken as signed.
	Small
	Natural // its operands are not negative
	Word    // they also fit 32 bits, taken as unsigned, as in int(hash32) % len(table)
)

// Program decides the claims of one kernel. Its methods must not run concurrently.
type Program struct {
	Always []Claim // true in every launch
	Claims []Claim // true in some

	steps   []step
	inputs  []step     // those that read a parameter
	ranges  []interval // by step; those of constants never change
	tests   [][]test   // by claim: all must pass
	verdict Set
	seen    []int64 // the values of the inputs that the verdict is for
}

// step computes an interval from earlier ones. An OpParam reads input number args[0].
type step struct {
	op   ir.Op
	t    ir.Type
	args [3]int32
}

func (s step) read(params []int64) int64 {
	if x := params[s.args[0]]; s.t != ir.Ptr || x == 0 {
		return x
	}
	return 1
}

// test passes if a step's interval lies within want.
type test struct {
	step int32
	want interval
}

// Run returns the claims that hold for these values of the kernel's parameters.
// The set is valid until the next Run.
func (p *Program) Run(params []int64) Set {
	same := p.verdict != nil
	for i, input := range p.inputs {
		x := input.read(params)
		same, p.seen[i] = same && p.seen[i] == x, x
	}
	if same {
		return p.verdict
	}
	p.evaluate(func(s step) interval { return rangeOfValue(s.t, s.read(params)) })
	p.verdict = append(p.verdict[:0], make(Set, len(p.Claims)/64+1)...)
	for i, tests := range p.tests {
		if p.passes(tests) {
			p.verdict[i/64] |= 1 << (i % 64)
		}
	}
	return p.verdict
}

func (p *Program) evaluate(param func(step) interval) {
	for i, s := range p.steps {
		switch s.op {
		case ir.OpConst:
		case ir.OpParam:
			p.ranges[i] = param(s)
		default:
			p.ranges[i] = apply(s.op, s.t, p.ranges[s.args[0]], p.ranges[s.args[1]], p.ranges[s.args[2]])
		}
	}
}

func (p *Program) passes(tests []test) bool {
	for _, t := range tests {
		if !p.ranges[t.step].within(t.want) {
			return false
		}
	}
	return true
}

// finish settles the claims that need no launch, and drops the steps that no other needs.
func (p *Program) finish(f *ir.Func, launchMay func(Claim) bool) {
	p.evaluate(func(s step) interval { return declaredRange(f.Params[s.args[0]]) })
	claims, tests := p.Claims, p.tests
	p.Claims, p.tests = nil, nil
	needed := make([]bool, len(p.steps))
	for i, claim := range claims {
		hopeless := slices.ContainsFunc(tests[i], func(t test) bool {
			return !p.ranges[t.step].within(t.want) && p.steps[t.step].op == ir.OpConst
		})
		if p.passes(tests[i]) {
			p.Always = append(p.Always, claim)
		} else if !hopeless && launchMay(claim) {
			p.Claims, p.tests = append(p.Claims, claim), append(p.tests, tests[i])
			for _, t := range tests[i] {
				needed[t.step] = true
			}
		}
	}
	for i, s := range slices.Backward(p.steps) {
		if needed[i] && s.op != ir.OpConst && s.op != ir.OpParam {
			needed[s.args[0]], needed[s.args[1]], needed[s.args[2]] = true, true, true
		}
	}
	p.keep(needed)
}

func (p *Program) keep(needed []bool) {
	steps, ranges, moved := p.steps, p.ranges, make([]int32, len(p.steps))
	p.steps, p.ranges = nil, nil
	for i, s := range steps {
		if !needed[i] {
			continue
		}
		if s.op == ir.OpParam {
			p.inputs = append(p.inputs, s)
		} else {
			s.args = [3]int32{moved[s.args[0]], moved[s.args[1]], moved[s.args[2]]}
		}
		moved[i] = int32(len(p.steps))
		p.steps, p.ranges = append(p.steps, s), append(p.ranges, ranges[i])
	}
	for _, tests := range p.tests {
		for i := range tests {
			tests[i].step = moved[tests[i].step]
		}
	}
	p.seen = make([]int64, len(p.inputs))
}

// maxLength bounds the length of anything in memory, and leaves room to add to it. Elements
// of size zero take none, so the length of a slice of those is a plain word, with no role.
const maxLength = 1 << 60

// declaredRange is what a parameter or a load can be, by its cell and role.
func declaredRange(v *ir.Value) interval {
	switch {
	case v.Access.Role == ir.RoleLen || v.Access.Role == ir.RoleCap:
		return interval{0, maxLength}
	case v.Access.Cell != ir.NoCell:
		return cellRange(v.Access.Cell)
	}
	return full(v.Type)
}

// ClaimsIn lists the claims of a set that Run returned, and those that always hold.
func (p *Program) ClaimsIn(s Set) []Claim {
	claims := slices.Clone(p.Always)
	for i, claim := range p.Claims {
		if s.Has(i) {
			claims = append(claims, claim)
		}
	}
	return claims
}
