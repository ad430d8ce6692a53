package conformance

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/group"
)

// onEmu runs a test of emu's costly checks.
func onEmu(t *testing.T, test func(t *testing.T, q *sickle.Queue)) {
	if !slices.Contains(Selectors(), "emu") || os.Getenv("SICKLE_CHECK") == "off" {
		t.Skip("needs emu, with its checks")
	}
	q, err := sickle.NewQueue(sickle.On("emu"))
	Must(t, err)
	test(t, q)
	Must(t, q.Close())
}

func nextLine() int {
	_, _, line, _ := runtime.Caller(1)
	return line + 1
}

// access is one side of a race.
type access struct{ item, line int }

// raced returns the two accesses of the race that a launch reports, by their lines and then their items.
func raced(t *testing.T, q *sickle.Queue, err error, space string) (first, second access) {
	t.Helper()
	failure := Panicked(t, q, err)
	m := regexp.MustCompile(`^data race in ` + space + ` memory: .* by item \((\d+), 0, 0\) at .*check_test\.go:(\d+)$`).FindStringSubmatch(failure.Msg)
	if m == nil {
		t.Fatalf("not a race in %s memory: %v", space, failure)
	}
	first = access{failure.Item.X, failure.Line}
	second.item, _ = strconv.Atoi(m[1])
	second.line, _ = strconv.Atoi(m[2])
	if second.line < first.line || second.line == first.line && second.item < first.item {
		return second, first
	}
	return first, second
}

func TestRaceInGlobalMemoryIsReported(t *testing.T) {
	for _, n := range []int{8, 100_000} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			onEmu(t, func(t *testing.T, q *sickle.Queue) {
				x, y := make([]int32, n+1), make([]int32, n)
				line := nextLine()
				a, b := raced(t, q, q.For(n, func(i int) { y[i/2] = int32(i) }), "global")
				if a.line != line || b.line != line || a.item%2 != 0 || b.item != a.item+1 {
					t.Errorf("got %+v and %+v, want the writes of a pair of items on line %d", a, b, line)
				}

				line = nextLine()
				read, write := raced(t, q, q.For(n, func(i int) {
					next := x[i+1]
					x[i] = next + 1
				}), "global")
				if read.line != line+1 || write.line != line+2 || write.item != read.item+1 {
					t.Errorf("got %+v and %+v, want a read on line %d and the next item's write", read, write, line+1)
				}
			})
		})
	}
}

func TestMissingBarrierIsReported(t *testing.T) {
	onEmu(t, func(t *testing.T, q *sickle.Queue) {
		local, out := sickle.NewLocal[int](16), make([]int, 16)
		line := nextLine()
		write, read := raced(t, q, q.ForGroups(sickle.Size(1), sickle.Size(16), func(it sickle.Item) {
			tile, i := local.Slice(it), it.Local().X
			tile[i] = i
			out[i] = tile[15-i]
		}), "local")
		if write.line != line+2 || read.line != line+3 || write.item+read.item != 15 {
			t.Errorf("got %+v and %+v, want opposite items on lines %d and %d", write, read, line+2, line+3)
		}
	})
}

func TestUnwrittenLocalMemoryIsReported(t *testing.T) {
	onEmu(t, func(t *testing.T, q *sickle.Queue) {
		local, out := sickle.NewLocal[int](17), make([]int, 16)
		line := nextLine()
		failure := Panicked(t, q, q.ForGroups(sickle.Size(1), sickle.Size(16), func(it sickle.Item) {
			tile, i := local.Slice(it), it.Local().X
			tile[i] = i
			it.Barrier()
			out[i] = tile[i+1]
		}))
		if failure.Msg != "read of local memory that nothing has written" || failure.Line != line+4 || failure.Item.X != 15 {
			t.Errorf("got %v, want item 15 on line %d", failure, line+4)
		}
	})
}

func TestFindingsNameTheKernelsOwnLines(t *testing.T) {
	onEmu(t, func(t *testing.T, q *sickle.Queue) {
		x := make([]int, 100)
		line := nextLine()
		failure := Panicked(t, q, q.For(50, func(i int) { slices.Reverse(x[i : i+2]) }))
		if call := fmt.Sprint("check_test.go:", line); strings.Count(failure.Error(), call) != 2 {
			t.Errorf("got %v, want both accesses called at %s", failure, call)
		}

		line = nextLine()
		failure = Panicked(t, q, q.ForGroups(sickle.Size(2), sickle.Size(64), func(it sickle.Item) {
			if i := it.Global().X; i < len(x) {
				x[i] = group.Reduce(it, i, func(a, b int) int { return a + b })
			}
		}))
		if !strings.HasSuffix(failure.File, "check_test.go") || failure.Line != line+2 {
			t.Errorf("got %v, want the group operation on line %d", failure, line+2)
		}
	})
}

func TestAtomicsOrderOnlyThroughTheSameVariable(t *testing.T) {
	onEmu(t, func(t *testing.T, q *sickle.Queue) {
		// Each node is summed by the later of its two children's items.
		const leaves = 1024
		arrivals, sums := make([]atomic.Int32, leaves), make([]int, 2*leaves)
		Must(t, q.For(leaves, func(i int) {
			sums[leaves+i] = i
			for node := (leaves + i) / 2; node > 0 && arrivals[node].Add(1) == 2; node /= 2 {
				sums[node] = sums[2*node] + sums[2*node+1]
			}
		}))
		Equal(t, sums[1], leaves*(leaves-1)/2)

		var counts struct{ started, finished atomic.Int32 }
		line := nextLine()
		a, b := raced(t, q, q.For(leaves, func(i int) {
			sums[i%500] += int(counts.started.Add(1))
			sums[leaves+i] = int(counts.finished.Add(1))
		}), "global")
		Equal(t, [3]int{a.line, b.line, (a.item - b.item) % 500}, [3]int{line + 1, line + 1, 0})
	})
}
