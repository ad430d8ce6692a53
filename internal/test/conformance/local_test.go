package conformance

import (
	"testing"

	"github.com/sickle/sickle"
)

func TestLocalsHeldInAStructOrASlice(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		type workspace struct{ front, back sickle.Local[int] }
		w := &workspace{sickle.NewLocal[int](5), sickle.NewLocal[int](6)}
		spare, got := []sickle.Local[int]{w.back, sickle.NewLocal[int](7)}, make([]int, 5)
		Must(t, q.ForGroups(sickle.Size(1), sickle.Size(5), func(it sickle.Item) {
			l, from, to := it.Local().X, w.front, w.back
			from.Slice(it)[l] = l
			for range len(got) - 2 {
				it.Barrier()
				to.Slice(it)[l] = from.Slice(it)[(l+1)%5] + len(to.Slice(it))
				from, to = to, from
			}
			got[l] = spare[0].Slice(it)[l] + len(spare[1].Slice(it))
		}))
		Equal(t, got, Table(5, func(l int) int { return (l+3)%5 + 17 + 7 }))
	})
}

func TestLocalArraysAreAlignedAndApart(t *testing.T) {
	type mixed struct {
		tag byte
		x   float32
		y   uint16
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		small, wide, twin := sickle.NewLocal[byte](3), sickle.NewLocal[int64](2), sickle.NewLocal[int64](2)
		empty, records := sickle.NewLocal[int16](0), sickle.NewLocal[mixed](2)
		alias, got := wide, make([][6]int64, 2)
		Must(t, q.ForGroups(sickle.Size(1), sickle.Size(2), func(it sickle.Item) {
			l := it.Local().X
			records.Slice(it)[l] = mixed{1, 2, uint16(l)}
			wide.Slice(it)[l], twin.Slice(it)[l] = -1<<40+int64(l), 77
			small.Slice(it)[2*l] = 0xff
			it.Barrier()
			r := records.Slice(it)[1-l]
			got[l] = [6]int64{
				int64(small.Slice(it)[2-2*l]), alias.Slice(it)[1-l], twin.Slice(it)[1-l],
				int64(r.tag) + int64(r.x) + int64(r.y), int64(len(empty.Slice(it))), int64(cap(small.Slice(it))),
			}
		}))
		Equal(t, got, [][6]int64{{0xff, -1<<40 + 1, 77, 4, 0, 3}, {0xff, -1 << 40, 77, 3, 0, 3}})
	})
}

func TestLocalAfterManyCaptures(t *testing.T) {
	type many struct{ a, b, c, d, e, f, g, h, i, j [8]int32 }
	var numbers many
	numbers.j[7] = 5
	Each(t, func(t *testing.T, q *sickle.Queue) {
		cells, got := sickle.NewLocal[bool](2), make([]bool, 2)
		copies := make([]many, 2)
		Must(t, q.ForGroups(sickle.Size(1), sickle.Size(2), func(it sickle.Item) {
			l, to := it.Local().X, &copies[it.Local().X]
			to.a, to.b, to.c, to.d, to.e = numbers.a, numbers.b, numbers.c, numbers.d, numbers.e
			to.f, to.g, to.h, to.i, to.j = numbers.f, numbers.g, numbers.h, numbers.i, numbers.j
			cells.Slice(it)[l] = l == 0
			it.Barrier()
			got[l] = cells.Slice(it)[1-l]
		}))
		Equal(t, got, []bool{false, true})
		Equal(t, copies[1], numbers)
	})
}

func TestAllOfLocalMemory(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const size = 64
		n := min(q.Device().Info().LocalBytes, 1<<18) / 4
		cells, got := sickle.NewLocal[int32](n), make([]int, 2*size)
		Must(t, q.ForGroups(sickle.Size(2), sickle.Size(size), func(it sickle.Item) {
			s, l := cells.Slice(it), it.Local().X
			for k := l; k < len(s); k += size {
				s[k] = int32(k + it.Group().X)
			}
			it.Barrier()
			got[it.Global().X] = int(s[n-1-l] + s[l])
		}))
		Equal(t, got, Table(len(got), func(i int) int { return n - 1 + i/size*2 }))
	})
}

func TestPointerIntoAnyMemory(t *testing.T) {
	const size = 12
	Each(t, func(t *testing.T, q *sickle.Queue) {
		cells, global, got := sickle.NewLocal[[2]int32](size), make([][2]int32, size), make([][3]int32, size)
		Must(t, q.ForGroups(sickle.Size(1), sickle.Size(size), func(it sickle.Item) {
			l := it.Local().X
			var private [2]int32
			cells.Slice(it)[l] = private
			places := [][]int32{private[:], cells.Slice(it)[l][:], global[l][:]}
			it.Barrier()
			sickle.AtomicAdd(&places[l%3][1], 5)
			copy(places[(l+1)%3], places[l%3][1:])
			it.Barrier()
			got[l] = [3]int32{private[0] + 2*private[1], cells.Slice(it)[l][0] + 2*cells.Slice(it)[l][1], global[l][0] + 2*global[l][1]}
		}))
		Equal(t, got, Table(size, func(l int) (want [3]int32) {
			want[l%3], want[(l+1)%3] = 10, 5
			return want
		}))
	})
}

func TestLocalsInTables(t *testing.T) {
	const size = 4
	Each(t, func(t *testing.T, q *sickle.Queue) {
		pair := [2]sickle.Local[int]{sickle.NewLocal[int](size), sickle.NewLocal[int](size + 3)}
		list, own := []sickle.Local[int]{pair[1], sickle.NewLocal[int](size), pair[0]}, sickle.NewLocal[int](size)
		for steps := range 3 {
			got := make([][3]int, size)
			stages := []func(sickle.Item){
				func(it sickle.Item) { own.Slice(it)[it.Local().X] = it.Local().X },
				func(it sickle.Item) { got[it.Local().X][2] = own.Slice(it)[it.Local().X^1] },
			}
			Must(t, q.ForGroups(sickle.Size(1), sickle.Size(size), func(it sickle.Item) {
				i := it.Local().X
				for k, l := range list {
					l.Slice(it)[i] = 10*k + i
				}
				for k := range steps {
					it.Barrier()
					pair[1-k%2].Slice(it)[i] = pair[k%2].Slice(it)[size-1-i] + 100
				}
				got[i][0], got[i][1] = pair[steps%2].Slice(it)[i], list[1].Slice(it)[i]
				for _, stage := range stages {
					stage(it)
					it.Barrier()
				}
			}))
			Equal(t, got, Table(size, func(i int) [3]int {
				return [3]int{20 + 100*steps + []int{i, size - 1 - i}[steps%2], 10 + i, i ^ 1}
			}))
		}
	})
}
