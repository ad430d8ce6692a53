package conformance

import (
	"errors"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

// A GPU's thread has 512 KiB at most, and a core's far more.
func TestLocalArrayOfOneMiB(t *testing.T) {
	body := func(i int) int32 {
		var table [1 << 18]int32
		for k := i; k < len(table); k += 1021 {
			table[k] = int32(k)
		}
		return table[i+1021*(200+i)] + table[len(table)-1-i]
	}
	want := Table(40, body)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([]int32, len(want))
		err := q.For(len(got), func(i int) { got[i] = body(i) })
		if id := q.Device().ID(); id == "cpu" || id == "host" {
			Must(t, err)
			Equal(t, got, want)
		} else if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "the limit is 524288") {
			t.Errorf("got error %v, want one that names the limit", err)
		}
	})
}
