package link

import "github.com/sickle/sickle/internal/ir"

// sites numbers calls for [ir.Value.Site]. The numbers last as long as the linker,
// so what a launch finds out about a call in one link applies to it in the next.
type sites struct {
	list    []site
	numbers map[site]int32
}

// site is call number n of a function, or else the copy of the call inner that inlining at outer has made.
type site struct {
	function     uint64
	n            int
	outer, inner int32
}

func newSites() sites { return sites{list: []site{{}}, numbers: map[site]int32{}} }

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
		}
	}
}

// nesting counts the copies of a call's original that it lies inside, itself included.
func (s *sites) nesting(number int32) int {
	original := number
	for s.list[original].inner != 0 {
		original = s.list[original].inner
	}
	var count func(int32) int
	count = func(n int32) int {
		if n == original {
			return 1
		} else if key := s.list[n]; key.inner != 0 {
			return count(key.outer) + count(key.inner)
		}
		return 0
	}
	return count(number)
}
