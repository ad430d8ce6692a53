// Package poly sees integer values as polynomials in the values that it cannot
// look into. Wrapping addition and multiplication form a ring, so an identity
// between polynomials holds for the values, whatever overflows.
package poly

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// Beyond these sizes a value stands for itself.
const (
	maxDegree = 3
	maxTerms  = 12
)

// Poly is Const plus its terms, modulo 2⁶⁴. For I32 values only the low 32
// bits of each number count.
type Poly struct {
	Const int64
	Terms []Term // sorted, with distinct factors
}

// Term is Coef times its factors.
type Term struct {
	Coef    int64
	factors [maxDegree]*ir.Value // by descending ID, then nil
}

// Factors lists the values that the term multiplies.
func (t *Term) Factors() []*ir.Value {
	n := 0
	for n < maxDegree && t.factors[n] != nil {
		n++
	}
	return t.factors[:n]
}

func compare(a, b Term) int {
	return slices.CompareFunc(a.Factors(), b.Factors(), func(x, y *ir.Value) int { return int(x.ID - y.ID) })
}

// Atom is v itself.
func Atom(v *ir.Value) Poly { return Poly{Terms: []Term{{1, [maxDegree]*ir.Value{v}}}} }

// Table remembers the polynomials of values, which must not change meanwhile.
type Table map[*ir.Value]Poly

// Of expands an integer value.
func (t Table) Of(v *ir.Value) Poly {
	v = v.Resolved()
	if v.IsConst() {
		return Poly{Const: v.Imm}
	}
	p, ok := t[v]
	if ok {
		return p
	}
	switch v.Op {
	case ir.OpAdd:
		p, ok = t.Of(v.Args[0]).Plus(t.Of(v.Args[1]), 1), true
	case ir.OpSub:
		p, ok = t.Of(v.Args[0]).Plus(t.Of(v.Args[1]), -1), true
	case ir.OpMul:
		p, ok = t.Of(v.Args[0]).Times(t.Of(v.Args[1]))
	case ir.OpShl:
		if n := v.Args[1]; n.IsConst() && uint64(n.Imm) < uint64(v.Type.Bits()) {
			p, ok = Poly{}.Plus(t.Of(v.Args[0]), 1<<n.Imm), true
		}
	}
	if !ok || len(p.Terms) > maxTerms {
		p = Atom(v)
	}
	t[v] = p
	return p
}

// Plus is p + scale*q.
func (p Poly) Plus(q Poly, scale int64) Poly {
	sum := Poly{p.Const + scale*q.Const, p.Terms}
	if len(q.Terms) == 0 {
		return sum
	}
	sum.Terms = append(make([]Term, 0, len(p.Terms)+len(q.Terms)), p.Terms...)
	for _, term := range q.Terms {
		term.Coef *= scale
		sum.add(term)
	}
	return sum
}

func (p *Poly) add(term Term) {
	i, found := slices.BinarySearchFunc(p.Terms, term, compare)
	switch {
	case term.Coef == 0:
	case !found:
		p.Terms = slices.Insert(p.Terms, i, term)
	case p.Terms[i].Coef+term.Coef == 0:
		p.Terms = slices.Delete(p.Terms, i, i+1)
	default:
		p.Terms[i].Coef += term.Coef
	}
}

// Times is p*q, unless that has too high a degree.
func (p Poly) Times(q Poly) (Poly, bool) {
	product := Poly{}.Plus(p, q.Const).Plus(Poly{Terms: q.Terms}, p.Const)
	for _, a := range p.Terms {
		for _, b := range q.Terms {
			factors := slices.Concat(a.Factors(), b.Factors())
			if len(factors) > maxDegree {
				return Poly{}, false
			}
			slices.SortFunc(factors, func(x, y *ir.Value) int { return int(y.ID - x.ID) })
			term := Term{Coef: a.Coef * b.Coef}
			copy(term.factors[:], factors)
			product.add(term)
		}
	}
	return product, true
}

// Split writes p as slope*x + rest. ok is false if p is not linear in x.
func (p Poly) Split(x *ir.Value) (slope, rest Poly, ok bool) {
	rest.Const = p.Const
	for _, term := range p.Terms {
		i := slices.Index(term.Factors(), x)
		if i < 0 {
			rest.Terms = append(rest.Terms, term)
			continue
		}
		copy(term.factors[i:], term.factors[i+1:])
		term.factors[maxDegree-1] = nil
		switch {
		case slices.Contains(term.Factors(), x):
			return Poly{}, Poly{}, false
		case term.factors[0] == nil:
			slope.Const = term.Coef
		default:
			slope.add(term)
		}
	}
	return slope, rest, true
}

// Linear writes p as first plus a step times each of the variables, some of which may be nil.
// ok is false unless those are polynomials in parameters alone.
func (p Poly) Linear(variables [3]*ir.Value) (first Poly, steps [3]Poly, ok bool) {
	first, ok = p, true
	for d, x := range variables {
		if x != nil && ok {
			steps[d], first, ok = first.Split(x)
		}
	}
	for _, part := range append(steps[:], first) {
		ok = ok && part.Count(func(v *ir.Value) bool { return v.Op != ir.OpParam }) == 0
	}
	return first, steps, ok
}

// Count is the number of terms with a factor that satisfies f.
func (p Poly) Count(f func(*ir.Value) bool) int {
	n := 0
	for _, term := range p.Terms {
		if slices.ContainsFunc(term.Factors(), f) {
			n++
		}
	}
	return n
}

// Cancels returns 1 or -1 if adding that many times q to p cancels a term with
// a factor that satisfies f, and otherwise 0.
func (p Poly) Cancels(q Poly, f func(*ir.Value) bool) int64 {
	for i := range q.Terms {
		for j := range p.Terms {
			if s, t := &p.Terms[j], &q.Terms[i]; s.factors == t.factors && slices.ContainsFunc(s.Factors(), f) {
				if s.Coef == t.Coef {
					return -1
				} else if s.Coef == -t.Coef {
					return 1
				}
			}
		}
	}
	return 0
}

// SameTerms reports whether p and q differ by a constant at most.
func (p Poly) SameTerms(q Poly) bool { return slices.Equal(p.Terms, q.Terms) }

// Single returns x if p is x + Const.
func (p Poly) Single() *ir.Value {
	if len(p.Terms) == 1 && p.Terms[0].Coef == 1 && len(p.Terms[0].Factors()) == 1 {
		return p.Terms[0].factors[0]
	}
	return nil
}

// Value computes p from the values of its factors.
func (p Poly) Value(of func(*ir.Value) int64) int64 {
	sum := p.Const
	for i := range p.Terms {
		product := p.Terms[i].Coef
		for _, factor := range p.Terms[i].Factors() {
			product *= of(factor)
		}
		sum += product
	}
	return sum
}

// Build appends code that computes p as a value of type t.
func (p Poly) Build(b *ir.Builder, t ir.Type) *ir.Value {
	return p.BuildWith(b, t, func(factor *ir.Value) *ir.Value { return factor })
}

// BuildWith is Build with another value in place of each factor.
func (p Poly) BuildWith(b *ir.Builder, t ir.Type, replace func(factor *ir.Value) *ir.Value) *ir.Value {
	sum := b.Const(t, 0)
	for _, term := range p.Terms {
		product := b.Const(t, term.Coef)
		for _, factor := range slices.Backward(term.Factors()) {
			product = b.Op(ir.OpMul, replace(factor), product)
		}
		sum = b.Op(ir.OpAdd, sum, product)
	}
	return b.Op(ir.OpAdd, sum, b.Const(t, p.Const))
}
