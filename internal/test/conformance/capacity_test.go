package conformance

import (
	"errors"
	"math"
	"strings"
	"testing"
	"unsafe"

	"github.com/sickle/sickle"
)

type spareHolder struct {
	_    int
	data []int
}

func TestCapacityOfCapturedSlices(t *testing.T) {
	for _, capacity := range []int{9, 2, 1000} {
		s, none := make([]int, 2, capacity), []int(nil)
		rows := [][]int{s, make([]int, 3, 4), nil, s[1:], s[:0]}
		holder, empty := &spareHolder{data: s}, make([]struct{}, 1, 1<<40)
		var boxed any = s
		Agree(t, len(rows), func(i int) [10]int {
			own := make([]int, 1, 5)
			picked := s
			if i&1 == 0 {
				picked = own
			}
			rest := s
			for range i % 3 {
				rest = rest[1:]
			}
			return [...]int{cap(s), cap(s[1:]), cap(s[:1:2]), cap(none), cap(rows[i]), cap(picked), cap(rest),
				cap(holder.data[:1]), cap(empty), cap(boxed.([]int))}
		})
	}
}

// These slices pass through the kernel's own memory, or through a pointer that may be to either.
func TestCapacityOfCapturedSlicesInVariables(t *testing.T) {
	s, rows := make([]int, 3, 9), Table(100, func(i int) []int { return make([]int, 1+i%4, 4+i) })
	holder, all := &spareHolder{data: s}, (*[100][]int)(rows)
	Agree(t, 6, func(i int) [5]int {
		table := [][]int{s, s[2:], rows[i], make([]int, 1, 7), s[:1:2], nil}
		table[5] = table[i%5][1:]
		own := spareHolder{data: rows[i]}
		p := holder
		if i&1 == 0 {
			p = &own
		}
		copied := *all
		return [...]int{cap(table[i]), len(table[i]), cap(p.data), cap(p.data[:1]), cap(copied[i*7])}
	})
}

func TestSlicingPastTheCapacityNamesIt(t *testing.T) {
	s := make([]int, 2, 9)
	rows := [][]int{s, s[1:]}
	Agree(t, 4, func(i int) int { return len(s[:[...]int{2, 10, -1, 20}[i]]) })
	Agree(t, 2, func(i int) int { return len(rows[i][:1:10]) })
}

func TestUsingSpareCapacityNamesTheLength(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		s, out := []int{1, 2, 3, 4, 5, 6, 7, 8, 9}[:2], make([]int, 1)
		rows := [][]int{s}
		for name, body := range map[string]func(int){
			"slice":   func(i int) { out[0] = s[:5][4+i] },
			"to cap":  func(i int) { out[0] = s[:cap(s)][4+i] },
			"max":     func(i int) { out[0] = cap(s[:1:5]) },
			"row":     func(i int) { out[0] = rows[i][:5][4] },
			"table":   func(i int) { out[0] = [][]int{s, rows[0], out}[i][:5][4] },
			"append":  func(i int) { out[0] = append(append(s[:0], 1, 2), 5)[2+i] },
			"pointer": func(i int) { out[0] = unsafe.Slice(&s[0], 5)[4+i] },
		} {
			out[0] = 0
			err := q.For(1, body)
			failure, failed := errors.AsType[*sickle.KernelError](err)
			if failed && !strings.Contains(failure.Msg, "length 2") || !failed && (err != nil || out[0] != 5) {
				t.Errorf("%s: got %d and the error %v, want 5 or an error that names the length", name, out[0], err)
			}
		}
	})
}

// Only memory bounds a length, and these take none.
func TestLengthsOfSlicesThatTakeNoMemory(t *testing.T) {
	for _, n := range []int{3, 1<<60 + 1, 1<<62 + 5, math.MaxInt} {
		huge, rows := make([]struct{}, n), [][]struct{}{make([]struct{}, n), nil, make([]struct{}, n/2, n)}
		Agree(t, 6, func(i int) (results [3][4]int) {
			for k, length := range [...]int{len(huge), len(rows[i%3]), cap(rows[i%3])} {
				results[k] = [4]int{(length + length) / 3, (length + 1) % 7, length * 4 >> 60}
				if length > 1<<61 {
					results[k][3] = 1
				}
			}
			return results
		})
	}
}
