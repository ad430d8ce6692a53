package group_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/group"
	"github.com/sickle/sickle/internal/test/conformance"
)

// A stretch stands for the items [lo, hi). Joining two panics unless they are
// neighbours in order, which shows that an op sees only real values.
type stretch struct {
	lo int16
	hi int
}

func join(a, b stretch) stretch {
	if a.hi != int(b.lo) {
		panic("joined out of order")
	}
	return stretch{a.lo, b.hi}
}

func span(lo, hi int) stretch { return stretch{int16(lo), hi} }

// eachSize runs two groups of several sizes, and compares what each item returns with want.
func eachSize[T any](t *testing.T, body func(it sickle.Item) T, want func(index, size, width int) T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, dims := range [][3]int{{1, 1, 1}, {7, 1, 1}, {32, 1, 1}, {33, 1, 1}, {8, 6, 1}, {5, 7, 3}, {1024, 1, 1}} {
			size := dims[0] * dims[1] * dims[2]
			if size > q.Device().Info().MaxGroupSize {
				continue
			}
			got, width := make([]T, 2*size), make([]int, 2*size)
			conformance.Must(t, q.ForGroups(sickle.Size(2), sickle.Size(dims[0], dims[1], dims[2]), func(it sickle.Item) {
				i := it.Group().X*group.Size(it) + group.Index(it)
				got[i], width[i] = body(it), group.MaxSubSize(it)
			}))
			if q.Device().Has(sickle.SubGroups) != (width[0] > 1) {
				t.Errorf("sub-groups have %d items, at odds with the aspect", width[0])
			}
			for i := range got {
				if diff := conformance.Diff(got[i], want(i%size, size, width[0])); diff != "" {
					t.Fatalf("item %d in groups of %v: -want +got:\n%s", i, dims, diff)
				}
			}
		}
	})
}

type results struct {
	broadcast, total, inclusive, exclusive stretch
	votes                                  [4]bool
}

func wanted(i, lo, hi int) results {
	return results{span(hi-1, hi), span(lo, hi), span(lo, i+1), span(lo, i), [4]bool{true, false, true, false}}
}

func TestGroupOperations(t *testing.T) {
	eachSize(t, func(it sickle.Item) results {
		i, last := group.Index(it), group.Size(it)-1
		own := span(i, i+1)
		return results{
			group.Broadcast(it, own, last), group.Reduce(it, own, join),
			group.InclusiveScan(it, own, join), group.ExclusiveScan(it, own, span(0, 0), join),
			[4]bool{group.Any(it, i == last), group.Any(it, i > last), group.All(it, i <= last), group.All(it, i != last/2)},
		}
	}, func(i, size, _ int) results { return wanted(i, 0, size) })
}

func TestSubGroupOperations(t *testing.T) {
	eachSize(t, func(it sickle.Item) results {
		i, lane, last := group.Index(it), group.Lane(it), group.SubSize(it)-1
		own, first := span(i, i+1), group.SubIndex(it)*group.MaxSubSize(it)
		return results{
			group.SubBroadcast(it, own, last), group.SubReduce(it, own, join),
			group.SubInclusiveScan(it, own, join), group.SubExclusiveScan(it, own, span(first, first), join),
			[4]bool{group.SubAny(it, lane == last), group.SubAny(it, lane > last), group.SubAll(it, lane <= last), group.SubAll(it, lane != last/2)},
		}
	}, func(i, size, width int) results { return wanted(i, i/width*width, min(size, (i/width+1)*width)) })
}

func TestShufflesAndBallot(t *testing.T) {
	type moves struct {
		from   [4]float32
		ballot uint64
	}
	eachSize(t, func(it sickle.Item) moves {
		x := float32(group.Index(it))
		group.SubBarrier(it)
		return moves{
			[4]float32{group.Shuffle(it, x, 5*group.Lane(it)-9), group.ShuffleUp(it, x, 2), group.ShuffleDown(it, x, 3), group.ShuffleXor(it, x, 6)},
			group.Ballot(it, group.Index(it)%3 == 0),
		}
	}, func(i, size, width int) (want moves) {
		lane := i % width
		first, lanes := i-lane, min(width, size-i+lane)
		for k, from := range []int{5*lane - 9, lane - 2, lane + 3, lane ^ 6} {
			if from < 0 || from >= lanes {
				from = lane
			}
			want.from[k] = float32(first + from)
		}
		for l := range lanes {
			if (first+l)%3 == 0 {
				want.ballot |= 1 << l
			}
		}
		return want
	})
}

func TestBroadcastFromOutside(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		out := make([]int, 8)
		failure := conformance.Panicked(t, q, q.ForGroups(sickle.Size(1), sickle.Size(8), func(it sickle.Item) {
			out[group.Index(it)] = group.Broadcast(it, 1, len(out))
		}))
		if !strings.Contains(failure.Msg, "outside the group") {
			t.Errorf("got %v", failure)
		}
	})
}

func TestOperationThatSomeItemsMiss(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		if !slices.Contains([]string{"host", "emu"}, q.Device().ID()) {
			t.Skip("the device does not check")
		}
		out := make([]bool, 64)
		failure := conformance.Panicked(t, q, q.ForGroups(sickle.Size(1), sickle.Size(64), func(it sickle.Item) {
			if i := group.Index(it); i < 32 {
				out[i] = group.Any(it, true)
			}
		}))
		if !strings.Contains(failure.Msg, "barrier") {
			t.Errorf("got %v", failure)
		}
	})
}
