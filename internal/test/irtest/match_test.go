package irtest

import "testing"

func TestPatterns(t *testing.T) {
	lines := []string{"b0:", "v1:i32 = load vp cell=i32 depth=0", "v2:i32 = add v1 v1 depth=0", "store vq v2 depth=1"}
	for _, test := range []struct {
		patterns []string
		matched  int
	}{
		{[]string{"$b:", "$x = load vp", "$y:i32 = add $x $x", "store _ $y ... depth=1"}, 4},
		{[]string{"load", "add"}, 2},
		{[]string{"add", "load"}, 1},
		{[]string{"$x = load", "store vq $x"}, 1},
		{[]string{"$x:i64 = load"}, 0},
		{[]string{"load ... depth=1"}, 0},
		{[]string{"store vq v2 depth=1 more"}, 0},
	} {
		if got := (bindings{}).matchInOrder(test.patterns, lines); got != test.matched {
			t.Errorf("%q: %d patterns match, want %d", test.patterns, got, test.matched)
		}
	}
}
