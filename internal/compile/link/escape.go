package link

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// summary is what a call of one subroutine, with the calls that it makes, may do with allocations.
type summary struct {
	made     siteSet // it may make these
	leaked   siteSet // and store these in memory that is older than the call
	returned siteSet // and hand these back, as results or as a panic
	held     siteSet // callers that wait for it may still need these

	closure map[*subroutine]bool // itself, and all that its calls lead to
	calls   []*ir.Value          // of it
	stores  []*ir.Value          // its own, of pointers into what it may not have made
}

// escapes reports whether what allocation i makes in the subroutine may outlive its call.
func (s *summary) escapes(i int) bool { return s.leaked.has(i) || s.returned.has(i) }

// summarise is an escape analysis of the subroutines.
func (l *lifetimes) summarise(subroutines []*subroutine) {
	l.summaries = map[*subroutine]*summary{}
	for _, s := range subroutines {
		l.summaries[s] = new(summary)
	}
	callees := map[*subroutine][]*subroutine{}
	for _, b := range l.flow.Order {
		s := l.regions[b.ID]
		if call := gosubOf(b); call != nil {
			callee := subroutines[call.Imm]
			callees[s] = append(callees[s], callee)
			l.summaries[callee].calls = append(l.summaries[callee].calls, call)
		}
		if s != nil {
			l.survey(b, l.summaries[s])
		}
	}
	for s, sum := range l.summaries {
		sum.closure = map[*subroutine]bool{}
		for work := []*subroutine{s}; len(work) > 0; work = work[1:] {
			if !sum.closure[work[0]] {
				sum.closure[work[0]], work = true, append(work, callees[work[0]]...)
			}
		}
		for i, v := range l.sites {
			if sum.closure[l.regions[v.Block.ID]] {
				sum.made.add(i)
			}
		}
		l.findLeaks(sum)
	}
	for _, sum := range l.summaries {
		for _, call := range sum.calls {
			needed := l.reach(liveOnEdge(l.live, call.Block, call.Block.Succs[1]))
			for inner := range sum.closure {
				l.summaries[inner].held.addAll(needed)
			}
		}
	}
}

func (l *lifetimes) survey(b *ir.Block, sum *summary) {
	for _, v := range b.Values {
		if v.Op == ir.OpRetsub {
			sum.returned.addAll(&l.mailOut[b.ID])
		}
		if v.Op != ir.OpStore || l.reached[v.Args[1]] == nil {
			continue
		}
		if _, isMail := l.mailboxWord(v); !isMail && !l.isOwn(v.Args[0], l.regions[b.ID], map[*ir.Value]bool{}) {
			sum.stores = append(sum.stores, v)
		}
	}
}

// isOwn reports whether p is sure to point into what the running call of s has made, as after an append to its own slice.
func (l *lifetimes) isOwn(p *ir.Value, s *subroutine, seen map[*ir.Value]bool) bool {
	p = analysis.Base(p)
	switch {
	case p.IsConst() || seen[p]:
		return true
	case p.Block == nil || l.regions[p.Block.ID] != s:
		return false
	case !p.IsChoice() || p.Op == ir.OpPhi && isSubroutineStart(p.Block):
		return isAllocation(p)
	}
	seen[p] = true
	return !slices.ContainsFunc(p.Options(), func(option *ir.Value) bool { return !l.isOwn(option, s, seen) })
}

func (l *lifetimes) findLeaks(sum *summary) {
	var given []*ir.Value
	for _, call := range sum.calls {
		given = append(given, call.Args[1:]...) // the first is for what it returns
	}
	older := l.reachable(given)
	for s := range sum.closure {
		for _, store := range l.summaries[s].stores {
			if l.mayWrite(store, older) {
				sum.leaked.addAll(l.reached[store.Args[1]])
			}
		}
	}
}

// reachable is the variables that some values may lead to, whether they need the heap or not.
func (l *lifetimes) reachable(work []*ir.Value) map[*ir.Value]bool {
	variables := map[*ir.Value]bool{}
	for ; len(work) > 0; work = work[1:] {
		for variable := range l.Variables(work[0]) {
			if !variables[variable] {
				variables[variable], work = true, slices.AppendSeq(work, l.Stored(variable))
			}
		}
	}
	return variables
}

func (l *lifetimes) mayWrite(store *ir.Value, variables map[*ir.Value]bool) bool {
	for variable := range l.Variables(store.Args[0]) {
		if variables[variable] {
			return true
		}
	}
	return false
}
