package conformance

import (
	"errors"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

func TestLargePrivateArray(t *testing.T) {
	limits := []int{10, 1000, 20000}
	Agree(t, len(limits), func(i int) (primes int) {
		var composite [20000]bool
		for p := 2; p < limits[i]; p++ {
			if composite[p] {
				continue
			}
			primes++
			for multiple := p * p; multiple < limits[i]; multiple += p {
				composite[multiple] = true
			}
		}
		return primes
	})
}

// The middle loop is unrolled for the sake of the array, before the outer one is looked at.
func TestSmallArraySortedInALoop(t *testing.T) {
	x := Table(12, func(i int) int { return i * 37 % 11 })
	Agree(t, len(x), func(i int) (sum int) {
		var a [4]int
		for round := range x[i] {
			a[round%4] += x[round]
			for j := 1; j < len(a); j++ {
				for k := range j {
					a[k], a[j] = min(a[k], a[j]), max(a[k], a[j])
				}
			}
			sum = 3*sum + a[1]
		}
		return sum
	})
}

// A CPU's OpenCL keeps the variables of a whole group on one stack.
func TestLargePrivateArraysOfAWholeGroup(t *testing.T) {
	const size = 128
	at := Table(size, func(i int) int { return i * 97 })
	mark := func(i int) int64 {
		var cells [12500]int64
		cells[at[i]] = int64(i)
		return cells[at[i/2*2]]
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([]int64, size)
		Launched(t, q, q.ForGroups(sickle.Size(1), sickle.Size(size), func(it sickle.Item) {
			got[it.Local().X] = mark(it.Local().X)
		}))
		Equal(t, got, Table(size, mark))
	})
}

// Selecting among an array's elements must leave the fields beside it alone.
func TestSmallArrayBetweenOtherFields(t *testing.T) {
	type queue struct {
		owner *int16
		flags [3]bool
		count uint8
		items [5]int16
		ratio float32
	}
	values := Table(8, func(i int) int16 { return int16(300*i + 2) })
	Agree(t, 8, func(i int) [4]int {
		s := queue{owner: &values[i], count: 200, ratio: 1.5}
		for k := 1; k <= i%4; k++ {
			s.flags[k-1] = k != 2
			s.items[k+1] = s.items[k] + *s.owner
			s.items[1:][k-1]++
		}
		return [...]int{int(s.count), int(s.items[i%5]), oneIf(s.flags[(i+1)%3]), int(2 * s.ratio)}
	})
}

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
