package conformance

import (
	"sync"
	"testing"

	"github.com/sickle/sickle"
)

func TestCapturedStructKeepsItsLayout(t *testing.T) {
	type inner struct {
		tag  int8
		none struct{}
		wide uint64
		pair [3]uint16
	}
	type padded struct {
		s    []float32
		i    int32
		f    float32
		a, b bool
		in   inner
		c    complex64
		last byte
	}
	type result struct {
		s, f float32
		i    int32
		a, b bool
		in   inner
		c    complex64
		last byte
	}
	p := padded{[]float32{1.5, 2.5}, -7, 0.25, false, true, inner{-1, struct{}{}, 1 << 60, [3]uint16{1, 2, 65535}}, 1 - 2i, 200}
	Agree(t, 2, func(i int) result { return result{p.s[i], p.f, p.i, p.a, p.b, p.in, p.c, p.last} })
}

func TestCapturedScalarsKeepTheirSign(t *testing.T) {
	a, b, c, d, e, f, yes := int8(-100), uint8(200), int16(-30000), uint16(60000), int32(-1<<31), uint32(1<<32-1), true
	Agree(t, 2, func(i int) [7]int {
		if yes == (i == 0) {
			return [7]int{}
		}
		return [7]int{int(a), int(b), int(c), int(d), int(e), int(f), i}
	})
}

func TestLargeCaptures(t *testing.T) {
	var table [9000]float32
	var nested struct {
		scale float32
		rows  [40][300]int16
	}
	for i := range table {
		table[i], nested.rows[i%40][i%300] = float32(i), int16(i)
	}
	nested.scale = 2
	constant := table // never assigned again, so it is captured by value
	Agree(t, 300, func(i int) float32 {
		return table[i*30] + constant[8999-i] + constant[8999] + nested.scale*float32(nested.rows[i%40][i])
	})
}

var packageScale = 1

func TestVariablesAreReadAtTheLaunch(t *testing.T) {
	type grid struct {
		mu        sync.Mutex
		names     map[string]int
		cur, next []int
		step      int
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		g, added := &grid{names: map[string]int{}, cur: make([]int, 50), next: make([]int, 50)}, 0
		buffer, err := sickle.NewBuffer(g.cur, g.next)
		Must(t, err)
		body := func(i int) { g.next[i] = g.cur[49-i]*packageScale + g.step + added + i }
		want := make([]int, 50)
		for round := range 5 {
			g.mu.Lock()
			g.step, added, packageScale = round, 10*round, round+1
			Must(t, q.For(50, body))
			g.cur, g.next = g.next, g.cur
			g.mu.Unlock()
			want = Table(50, func(i int) int { return want[49-i]*(round+1) + 11*round + i })
		}
		Must(t, buffer.Close())
		Equal(t, g.cur, want)
	})
}

func TestWritesToVariablesAndFields(t *testing.T) {
	type stats struct {
		name       string
		flag       bool
		low, count uint8
		history    [3]int16
		next       *stats
	}
	AgreeOnMemory(t, 3, func() ([]*stats, func(int)) {
		local := stats{name: "local", low: 9}
		remote := &stats{name: "remote", low: 8, next: &stats{count: 1}}
		return []*stats{&local, remote}, func(i int) {
			local.history[i] = int16(-i)
			if i == 1 {
				local.flag, remote.count = true, remote.low+1
				remote.next.count += uint8(len(remote.name))
			}
		}
	})
}

func TestNestedSlices(t *testing.T) {
	AgreeOnMemory(t, 6, func() ([][]int32, func(int)) {
		rows := Table(6, func(i int) []int32 { return Table(i*i%7, func(k int) int32 { return int32(10*i + k) }) })
		rows[0] = nil
		weights := [][][]uint8{{{1, 2}, {3}}, {}, {{4}, nil, {5, 6, 7}}}
		words := []string{"", "a", "héllo"}
		return rows, func(i int) {
			for k := range rows[i] {
				for _, w := range weights[i%3] {
					for _, v := range w {
						rows[i][k] += int32(v)
					}
				}
				if word := words[k%3]; word != "" {
					rows[i][k] *= int32(word[len(word)-1])
				}
			}
		}
	})
}

func TestElementsThatHoldPointers(t *testing.T) {
	type node struct {
		name  string
		next  *node
		edges []int16
		value int32
		total int32
	}
	AgreeOnMemory(t, 8, func() ([]node, func(int)) {
		nodes, outside := make([]node, 8), &node{value: 1000}
		for i := range nodes {
			nodes[i] = node{name: "abcdefgh"[i:], next: &nodes[(i+3)%8], edges: make([]int16, i%3), value: int32(i)}
		}
		nodes[5].next = outside
		return nodes, func(i int) {
			self := &nodes[i]
			for n := self.next; n != nil && n != self; n = n.next {
				self.total += n.value + int32(len(n.name))
			}
			for k := range self.edges {
				self.edges[k] = int16(self.name[0])
			}
		}
	})
}

func TestAliasedCaptures(t *testing.T) {
	const n = 100
	Each(t, func(t *testing.T, q *sickle.Queue) {
		all, out := make([]int32, 2*n), make([]int32, n)
		run := func(a, b []int32) {
			Must(t, q.For(n, func(i int) {
				a[i] = 1
				b[i] = 2
				out[i] = a[i]
			}))
		}
		// The variant for slices that lie apart comes first, and must not be used again.
		for _, c := range []struct{ at, want int32 }{{n, 1}, {0, 2}, {n, 1}} {
			run(all[:n], all[c.at:][:n])
			Equal(t, out, Table(n, func(int) int32 { return c.want }))
		}
	})
}

func TestOverlappingCaptures(t *testing.T) {
	type record struct {
		count int
		cells [40]int
	}
	t.Run("shifted", func(t *testing.T) {
		AgreeOnMemory(t, 30, func() ([]byte, func(int)) {
			all := Table(70, func(i int) byte { return byte(i) })
			even, odd, rows := all[2:64], all[3:65], [][]byte{all[1:], all[3:]}
			return all, func(i int) {
				odd[2*i] += even[2*i]
				even[2*i] = even[2*i+1] * 3
				rows[1][2*i] ^= rows[0][2*i+1]
			}
		})
	})
	t.Run("a field and a slice of it", func(t *testing.T) {
		AgreeOnMemory(t, 1, func() (*record, func(int)) {
			r := &record{count: 3}
			cells, first, count := r.cells[:], &r.cells[0], &r.count
			return r, func(int) {
				for k := 0; k < r.count; k++ {
					cells[k] = r.cells[0] + 1
					*first += 2
					*count = min(*count+1, 10)
				}
			}
		})
	})
}
