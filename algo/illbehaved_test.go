package algo

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

// These tests give the algorithms funcs that break their rules. The result is then
// unspecified, but no element may be lost or made up, and no call may hang.

// A tagged is a value, and its place before the call.
type tagged struct {
	value float32
	place int32
}

func scramble(x uint32) uint32 { return (x ^ x>>15) * 0x9e3779b1 >> 7 }

// The ways in which [misorder] is no strict weak order.
const (
	withNaN = iota
	withTolerance
	wrapping
	alwaysLess
	arbitrary
	changing
	disorders
)

func misorder(way int, a, b tagged, calls *uint32) int {
	switch way {
	case withTolerance:
		if a.value-b.value < 0.05 && b.value-a.value < 0.05 {
			return 0
		}
	case wrapping:
		return int(int32(scramble(uint32(a.place))<<7) - int32(scramble(uint32(b.place))<<7))
	case alwaysLess:
		return -1
	case arbitrary:
		return int(scramble(uint32(a.place*7919+b.place))%3) - 1
	case changing:
		return int(scramble(sickle.AtomicAdd(calls, 1))%3) - 1
	}
	if a.value < b.value {
		return -1
	} else if a.value > b.value {
		return 1
	}
	return 0
}

func TestSortFuncPermutesWhateverTheOrder(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for way := range disorders {
			for _, n := range []int{17, 100, 2500} {
				values := random(n, func(r *rand.Rand) float32 { return r.Float32() })
				values[n/3] = float32(math.NaN())
				s, calls := conformance.Table(n, func(i int) tagged { return tagged{values[i], int32(i)} }), make([]uint32, 1)
				want := slices.Clone(s)
				conformance.Must(t, SortFunc(q, s, func(a, b tagged) int { return misorder(way, a, b, &calls[0]) }))
				slices.SortFunc(s, func(a, b tagged) int { return cmp.Compare(a.place, b.place) })
				s[n/3].value, want[n/3].value = 0, 0
				same(t, s, want)
			}
		}
		words := conformance.Table(2500, strconv.Itoa)
		want := slices.Sorted(slices.Values(words))
		conformance.Must(t, SortFunc(q, words, func(a, b string) int { return int(scramble(uint32(a[0])*31+uint32(b[len(b)-1]))%3) - 1 }))
		same(t, slices.Sorted(slices.Values(words)), want)
	})
}

// A tally is combined by an op that is not associative, and that still counts and sums its operands.
type tally struct{ count, sum, noise uint32 }

func addTallies(a, b tally) tally {
	return tally{a.count + b.count, a.sum + b.sum, scramble(a.noise) - b.noise}
}

func TestOpThatIsNotAssociativeSeesEachElementOnce(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range []int{1, 33, 1025, 3*tileOf[tally]() + 5} {
			src := random(n, func(r *rand.Rand) tally { return tally{1, r.Uint32(), r.Uint32()} })
			want := make([]tally, n+1)
			for i, x := range src {
				want[i+1] = tally{want[i].count + 1, want[i].sum + x.sum, 0}
			}
			quiet := func(s ...tally) []tally {
				return conformance.Table(len(s), func(i int) tally { return tally{s[i].count, s[i].sum, 0} })
			}
			total, err := Reduce(q, n, tally{}, elementOf(src), addTallies)
			conformance.Must(t, err)
			same(t, quiet(total), want[n:])
			dst := make([]tally, n)
			conformance.Must(t, InclusiveScan(q, dst, src, addTallies))
			same(t, quiet(dst...), want[1:])
			conformance.Must(t, ExclusiveScan(q, src, src, tally{}, addTallies))
			same(t, quiet(src...), want[:n])
		}
	})
}

// The answers of these funcs change from call to call, so asking twice would lose or repeat elements.
func TestFuncsThatChangeTheirMinds(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		for _, n := range []int{1, 257, 2*tileOf[int32]() + 5} {
			calls, answers := make([]uint32, 1), make([]int32, n)
			ask := func(i int) int {
				answers[i] = int32(scramble(sickle.AtomicAdd(&calls[0], 1))%7) - 2
				return int(answers[i])
			}
			s := conformance.Table(n, func(i int) int32 { return int32(i) })
			all := slices.Clone(s)
			kept, err := Filter(q, s, s, func(x int32) bool { return ask(int(x)) > 0 })
			conformance.Must(t, err)
			same(t, s[:kept], slices.DeleteFunc(all, func(x int32) bool { return answers[x] <= 0 }))

			counts, want := make([]int32, 3), make([]int32, 3)
			conformance.Must(t, Histogram(q, counts, n, ask))
			for _, bin := range answers {
				if 0 <= bin && bin < 3 {
					want[bin]++
				}
			}
			same(t, counts, want)
			conformance.Equal(t, calls[0], uint32(2*n))
		}
	})
}

func TestNaNsOfAnyBitsAreKept(t *testing.T) {
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		const n, k = 3000, 2900
		s := random(n, func(r *rand.Rand) float32 {
			return math.Float32frombits([]uint32{0x7fc00000, 0xffc00000, 0}[r.IntN(3)] | r.Uint32()&0x803fffff)
		})
		order := stableOrder(s, func(a, b float32) int { return cmp.Compare(b, a) })
		best := make([]int, k)
		conformance.Must(t, TopK(q, best, s))
		same(t, best, order[:k])

		total, err := Sum(q, n, elementOf(s))
		conformance.Must(t, err)
		conformance.Equal(t, total, float32(math.NaN()))

		want := slices.SortedStableFunc(slices.Values(s), cmp.Compare)
		conformance.Must(t, Sort(q, s))
		same(t, bitsOf32(s), bitsOf32(want))
	})
}

// Wherever a func panics, the call or the output's buffer reports it, and the queue goes on.
func TestPanicAtAnyCallIsNoResult(t *testing.T) {
	conformance.NeedKernels(t)
	const n = 2500
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		left := make([]int32, 1)
		tick := func(x int32) int32 {
			if sickle.AtomicAdd(&left[0], -1) == 0 {
				panic("out of calls")
			}
			return x
		}
		fuse := conformance.Hold(t, left)
		f, op := func(i int) int32 { return tick(int32(i)) }, func(a, b int32) int32 { return tick(a + b) }
		for name, run := range map[string]func(s []int32) error{
			"SumInto":    func(s []int32) error { return SumInto(q, s[:1], n, f) },
			"ReduceInto": func(s []int32) error { return ReduceInto(q, s[:1], n, 0, func(int) int32 { return 1 }, op) },
			"scan":       func(s []int32) error { return InclusiveScan(q, s, s, op) },
			"Filter":     func(s []int32) error { return errorOf(Filter(q, s, s, func(x int32) bool { return tick(x) > 0 })) },
			"Histogram":  func(s []int32) error { return Histogram(q, s[:8], n, func(i int) int { return int(f(i)) % 8 }) },
			"SortFunc":   func(s []int32) error { return SortFunc(q, s, func(a, b int32) int { return int(tick(a) - b) }) },
		} {
			for _, calls := range []int32{1, n / 2, n - 1} {
				fuse.Update(func() {}) // takes the last failure
				conformance.Must(t, fuse.Update(func() { left[0] = calls }))
				s := random(n, func(r *rand.Rand) int32 { return r.Int32N(100) })
				output, err := sickle.NewBuffer(s)
				conformance.Must(t, err)
				for _, err := range []error{errors.Join(run(s), q.Wait()), output.Close()} {
					if failure, ok := errors.AsType[*sickle.KernelError](err); !ok || failure.Msg != "out of calls" {
						t.Errorf("%s, at call %d: got the error %v", name, calls, err)
					}
				}
			}
		}
	})
}
