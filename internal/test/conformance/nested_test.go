package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

// Values this large are copied by loops, which must still let the host see each pointer.
func TestCopiesOfLargeValuesThatHoldPointers(t *testing.T) {
	type entry struct {
		key    string
		weight *int16
		_      map[int]int
		cells  []uint8
	}
	type shelf struct {
		entries [70]entry
		total   int
	}
	shelves := Table(2, func(s int) (sh shelf) {
		for k := range sh.entries {
			sh.entries[k] = entry{key: strings.Repeat("ab", k%4), weight: new(int16(k - s)), cells: make([]uint8, k%3, 9)}
		}
		return sh
	})
	names := [80]string{3: "abab", 79: "ab"}
	weigh := func(s shelf, key string) int {
		for _, e := range s.entries {
			if e.key == key {
				s.total += int(*e.weight) + len(e.cells)
			}
		}
		return s.total
	}
	Agree(t, 6, func(i int) [2]int {
		mine, other := shelves[i%2], names
		mine.entries[i], mine.entries[69] = mine.entries[69], shelves[1].entries[i+1]
		other[i] = "abab"
		return [...]int{weigh(mine, other[3]) + weigh(shelves[0], names[79]), oneIf(other == names)}
	})
}

func TestCopyingPointersIntoLocals(t *testing.T) {
	rows := Table(9, func(i int) []int { return Table(i%4, func(k int) int { return i - k }) })
	words := strings.Fields("the quick brown fox jumps over a lazy dog")
	Agree(t, len(rows), func(i int) (r [3]int) {
		window, sorted := make([][]int, 4), make([]string, 9)
		window, sorted = window[:copy(window, rows[i:])], sorted[:copy(sorted, words[i:])]
		slices.Reverse(window)
		for _, row := range window {
			for _, v := range row {
				r[0] = r[0]*3 + v
			}
		}
		for k := 1; k < len(sorted); k++ {
			for j := k; j > 0 && sorted[j] < sorted[j-1]; j-- {
				sorted[j], sorted[j-1] = sorted[j-1], sorted[j]
			}
		}
		r[1], r[2] = int(sorted[len(sorted)/2][0]), slices.Index(words, slices.Max(sorted))
		return r
	})
}

func TestWritesIntoElementsOfNestedStructs(t *testing.T) {
	type particle struct {
		label    string
		velocity [2]struct{ x, y float32 }
		alive    bool
		trail    []int8
	}
	type cell struct {
		particles []particle
		owner     *cell
		counts    [2][3]uint8
	}
	AgreeOnMemory(t, 6, func() ([][]cell, func(int)) {
		grid := Table(2, func(int) []cell {
			return Table(3, func(x int) cell {
				return cell{particles: Table(x, func(k int) particle { return particle{label: "p", trail: make([]int8, k+1)} })}
			})
		})
		for x := range 3 {
			grid[0][x].owner, grid[1][x].owner = &grid[1][x], &grid[0][x]
		}
		return grid, func(i int) {
			c := &grid[i/3][i%3]
			c.owner.counts[i/3] = [3]uint8{1, 2, uint8(len(c.particles))}
			for k := range c.particles {
				p := &c.particles[k]
				p.velocity[k%2].y, p.alive = float32(i), p.label != ""
				clear(p.velocity[1-k%2:][:1])
				p.trail[k]--
			}
		}
	})
}

// The same kernel meets other shapes of the same type, and must not keep what it learnt from the first.
func TestShapesThatChangeBetweenLaunches(t *testing.T) {
	type model struct {
		weights [][]int
		bias    *int
		scale   int
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		out, m := make([]int, 3), &model{}
		body := func(i int) {
			if i > 0 {
				return
			}
			for k, row := range m.weights {
				for _, w := range row {
					out[k%3] += w*m.scale + *m.bias
				}
			}
		}
		for _, next := range []model{
			{}, {[][]int{{1, 2}, {3}}, new(5), 2}, {[][]int{out, out[1:]}, new(1), 3}, {[][]int{{1, 1, 1}}, &out[0], 2},
			{[][]int{nil, {4}}, &m.scale, 7}, {[][]int{{1, 2}, {3}}, new(5), 2},
		} {
			*m = next
			before := slices.Clone(out)
			body(0)
			want := slices.Clone(out)
			copy(out, before)
			Must(t, q.For(3, body))
			Equal(t, out, want)
		}
	})
}

func TestPartlyOverwrittenSlices(t *testing.T) {
	type padded struct {
		a uint8
		b int32
	}
	for _, n := range []int{5, 8} {
		AgreeOnMemory(t, n, func() ([]any, func(int)) {
			sevens := func() []int { return slices.Repeat([]int{7}, 16) }
			whole, field, early, strided, both := sevens()[:8], slices.Repeat([]padded{{1, 2}}, 8), sevens()[:8], sevens(), sevens()[:8]
			alias := both[:8:8]
			return []any{whole, field, early, strided, both}, func(i int) {
				whole[i], field[i].b, strided[2*i] = i, 9, i
				both[i] = alias[i] + 1
				if i == 3 {
					return
				}
				early[i] = i
			}
		})
	}
}

func TestElementPutBackWithItsPointers(t *testing.T) {
	type particle struct {
		name   string
		at     [3]float32
		nearby []int
		tag    any
		parent *planar
	}
	AgreeOnMemory(t, 3, func() ([]particle, func(int)) {
		all := []particle{{name: "a", nearby: []int{4, 5}}, {tag: 7}, {name: "three", parent: &planar{1, 2}}}
		return all, func(i int) {
			p := all[i]
			p.at[i] = float32(len(p.name) + len(p.nearby) + 1)
			all[i] = p
		}
	})
}
