package launch

import (
	"testing"

	"github.com/sickle/sickle/internal/ir"
)

func TestAssumptions(t *testing.T) {
	a := Assumptions{Guards: Guards{{Param: 0, Mask: 3}}, Missed: []Guards{{{Param: 0, Mask: 15}, {Param: 1, Mask: 1}}}}
	for _, test := range []struct {
		params           []int64
		hold, improvable bool
	}{
		{[]int64{4, 0}, true, false},
		{[]int64{6, 0}, false, false},
		{[]int64{16, 1}, true, false},
		{[]int64{16, 2}, true, true},
	} {
		if a.Hold(test.params) != test.hold || a.Improvable(test.params) != test.improvable {
			t.Errorf("%v: want hold %t and improvable %t", test.params, test.hold, test.improvable)
		}
	}
}

func TestClampedLoadsHaveSomethingToRead(t *testing.T) {
	const data, length = NumInputs, NumInputs + 1
	params := make([]int64, NumInputs+2)
	params[InputRecord], params[data] = 100, 200
	base, last := Arg{Param: length, Derived: Readable, Data: data}, Arg{Param: length, Derived: LastIndex, Type: ir.I64}
	for n, want := range map[int64][2]int64{0: {100, 0}, 1: {200, 0}, 9: {200, 8}} {
		params[length] = n
		if got := [2]int64{base.Value(params), last.Value(params)}; got != want {
			t.Errorf("length %d: the base and the last index are %v, want %v", n, got, want)
		}
	}
}
