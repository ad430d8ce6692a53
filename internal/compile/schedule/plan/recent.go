package plan

import "github.com/sickle/sickle/internal/ir"

// Recent remembers a planner's last few answers, since a program mostly repeats a few shapes on other memory.
type Recent struct {
	// ComparesPointers says that the kernel does. Only then may a plan depend on an address.
	ComparesPointers bool

	answers [4]answer
	oldest  int
}

type answer struct {
	count       [3]int
	params      []int64
	reassociate bool
	plans       []Candidate
}

// Candidate is a plan, with the radices of its regrouping.
type Candidate struct {
	Plan
	Radices Radices
}

// Plans lists what [Planner.Plans] yields, always of the same planner. It is valid until the next call.
func (r *Recent) Plans(p *Planner, count [3]int, params []int64, reassociate bool) []Candidate {
	forced := forcing.Load() != nil
	for i := 0; i < len(r.answers) && !forced; i++ {
		if a := &r.answers[i]; a.count == count && a.reassociate == reassociate && r.alike(p.f, a.params, params) {
			return a.plans
		}
	}
	a := &r.answers[r.oldest]
	r.oldest, a.count, a.plans = (r.oldest+1)%len(r.answers), [3]int{}, a.plans[:0]
	for chosen, radices := range p.Plans(count, params, reassociate) {
		a.plans = append(a.plans, Candidate{chosen, radices})
	}
	if !forced {
		a.count, a.params, a.reassociate = count, append(a.params[:0], params...), reassociate
	}
	return a.plans
}

func (r *Recent) alike(f *ir.Func, a, b []int64) bool {
	for i, x := range a {
		if x != b[i] && (f.Params[i].Type != ir.Ptr || x == 0 || b[i] == 0 || r.ComparesPointers) {
			return false
		}
	}
	return true
}
