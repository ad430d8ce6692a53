package link

import "github.com/sickle/sickle/internal/ir"

// sites numbers calls for [ir.Value.Site]. The numbers last as long as the linker,
// so what a launch finds out about a call in one link applies to it in the next.
type sites struct {
	list    []site
	numbers map[site]int32
	results map[int32][]ir.Type // of each dynamic call that is no copy
}

// site is call number n of a function, or else the copy of its call inner that inlining it at outer has made.
// With only outer, it is where a subroutine starts, in the recursion that the call outer begins.
type site struct {
	function     uint64
	n            int
	outer, inner int32
}

func newSites() sites {
	return sites{list: []site{{}}, numbers: map[site]int32{}, results: map[int32][]ir.Type{}}
}

func (s *sites) number(key site) int32 {
	if s.numbers[key] == 0 {
		s.numbers[key], s.list = int32(len(s.list)), append(s.list, key)
	}
	return s.numbers[key]
}

func isCall(v *ir.Value) bool { return v.Op == ir.OpCall || v.Op == ir.OpCallDynamic }

// assign gives each call of a portable function its site.
func (s *sites) assign(f *ir.Func) {
	n := 0
	for v := range f.Values {
		if isCall(v) {
			n++
			v.Site = s.number(site{function: f.ID, n: n})
			delete(s.results, v.Site)
		} else if v.Op == ir.OpResult && isDynamicCall(v.Args[0]) { // a portable function takes them all, in order
			s.results[v.Args[0].Site] = append(s.results[v.Args[0].Site], v.Type)
		}
	}
}

// original is the call that a site is a copy of.
func (s *sites) original(number int32) int32 {
	for s.list[number].inner != 0 {
		number = s.list[number].inner
	}
	return number
}

// cycle lists the calls from the outermost that entered a function down to this one, or nil if it is not inside that.
func (s *sites) cycle(number int32, function uint64) []int32 {
	calls, length := []int32{number}, 0
	for key := s.list[number]; key.inner != 0; key = s.list[key.outer] {
		if calls = append(calls, key.outer); key.function == function {
			length = len(calls)
		}
	}
	if length == 0 {
		return nil
	}
	return calls[:length]
}

// isSubroutine reports whether a site is where a subroutine starts.
func (s *sites) isSubroutine(number int32) bool {
	return s.list[number].outer != 0 && s.list[number].inner == 0
}
