package conformance

import (
	"errors"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

func TestALocalArrayOfAMebibyte(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got, places := make([]int, 3), []int{0, 1 << 19, 1<<20 - 1}
		err := q.For(len(got), func(i int) {
			var large [1 << 20]byte
			large[places[i]] = byte(i + 1)
			got[i] = int(large[places[i]] + large[places[(i+1)%3]])
		})
		if id := q.Device().ID(); id == "host" || strings.HasPrefix(id, "cpu") {
			Must(t, err)
			Equal(t, got, []int{1, 2, 3})
		} else if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "the limit is 524288") {
			t.Errorf("got %v, want a refusal that names the limit", err)
		}
	})
}

// A launch this large gives a thread several items, by copying the kernel.
func TestTilesAddNoFrameToAStack(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		index, out := make([]int32, 1<<15+1), make([]int32, 1<<15+1)
		index[77] = -1
		body := func(i int) { out[i] = index[index[i]] }
		small, large := Panicked(t, q, q.For(78, body)), Panicked(t, q, q.For(len(out), body))
		Equal(t, large.Stack, small.Stack)
	})
}
