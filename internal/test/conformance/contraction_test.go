package conformance

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
)

var contractions = map[string]func(m, n, k int) scheduled{
	"product": func(m, n, k int) scheduled {
		a, b, c := mixed(1, m*k), mixed(2, k*n), make([]float32, m*n)
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			var sum float32
			for p := range k {
				sum += float32(a[i*k+p] * b[p*n+j])
			}
			c[i*n+j] = sum
		}}
	},
	"transposed and backwards": func(m, n, k int) scheduled {
		a, b, c := mixed(1, m*k), mixed(2, k*n), mixed(3, m*n)
		return scheduled{count: [3]int{m, n, 1}, memory: c, body: func(i, j, _ int) {
			var sum float64
			for p := k - 1; p >= 0; p -= 2 {
				sum += float64(a[p*m+i]) * float64(b[j*k+p])
			}
			c[i*n+j] = float32(0.5*c[i*n+j]) + float32(sum)
		}}
	},
	"rows that accumulate": func(m, n, k int) scheduled {
		rows := func(seed, rows, cols int) [][]float32 {
			return Table(rows, func(i int) []float32 { return mixed(seed+i, cols) })
		}
		a, b, c := rows(0, m, k), rows(500, k, n), rows(1000, m, n)
		return scheduled{count: [3]int{m, n, 1}, memory: c, body: func(i, j, _ int) {
			for p, x := range a[i] {
				c[i][j] += float32(x * b[p][j])
			}
		}}
	},
	"batches in one index": func(m, n, k int) scheduled {
		const batches = 2
		a, b, c := below(1, batches*m*k, 256), below(2, batches*k*n, 256), make([]int32, batches*m*n)
		weights, bytes := Table(len(b), func(i int) int8 { return int8(b[i]) }), Table(len(a), func(i int) uint8 { return uint8(a[i]) })
		return scheduled{count: [3]int{len(c), 1, 1}, memory: c, body: func(cell, _, _ int) {
			z, i, j := cell/(m*n), cell/n%m, cell%n
			var sum int32
			for p := range k {
				sum += (int32(bytes[(z*m+i)*k+p]) - 128) * int32(weights[(z*n+j)*k+p])
			}
			c[cell] = max(sum, 0)
		}}
	},
	"batches, and indexes that are always 0": func(m, n, k int) scheduled {
		const batches = 2
		a, b, c := below(1, batches*m*k, 9), below(2, batches*k*n, 9), make([]int32, batches*m*n)
		return scheduled{count: [3]int{batches * n, m, 1}, memory: c, body: func(x, y, zero int) {
			batch, j, i, image := x/n, x%n, y%m, y/m
			sum := int32(zero)
			for p := range k {
				sum += a[(batch*m+i)*k+p] * b[((image+batch)*k+p)*n+j]
			}
			c[(batch*m+i)*n+j] = sum
		}}
	},
	"nearest, with its turn": func(m, n, k int) scheduled {
		a, b, at := below(1, m*k, 50), below(2, k*n, 50), make([]int, m*n)
		return scheduled{count: [3]int{n, m, 1}, memory: at, body: func(j, i, _ int) {
			best, via := int32(90), -1
			for p := range k {
				if through := a[i*k+p] + b[p*n+j]; through < best {
					best, via = through, p
				}
			}
			at[i*n+j] = via*100 + int(best)
		}}
	},
	"cosines under a causal mask": func(m, n, k int) scheduled {
		a, b, c := mixed(1, m*k), mixed(2, min(m, n)*k), make([]float32, m*n)
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			if j > i { // b has no rows for most of these
				c[i*n+j] = -1
				return
			}
			var dot, left, right float32
			for p := range k {
				x, y := a[i*k+p], b[j*k+p]
				dot, left, right = dot+float32(x*y), left+float32(x*x), right+float32(y*y)
			}
			c[i*n+j] = dot / float32(math.Sqrt(float64(left*right)))
		}}
	},
	"padded convolution": func(m, n, k int) scheduled {
		const window = 3
		channels, images, side := k/4, 2, n/12+1
		in, weights := mixed(1, images*channels*side*side), mixed(2, m*channels*window*window)
		out := make([]float32, images*m*side*side)
		for i := range weights[:min(len(weights), 1)] {
			weights[i] = float32(math.Inf(1)) // which padding must skip, not multiply by zero
		}
		return scheduled{count: [3]int{side, side, images * m}, memory: out, body: func(x, y, z int) {
			image, filter := z/m, z%m
			var sum float32
			for c := range channels {
				for dy := range window {
					if iy := y + dy - 1; iy >= 0 && iy < side {
						for dx := range window {
							if ix := x + dx - 1; ix >= 0 && ix < side {
								sum += float32(in[((image*channels+c)*side+iy)*side+ix] * weights[((filter*channels+c)*window+dy)*window+dx])
							}
						}
					}
				}
			}
			out[(z*side+y)*side+x] = sum
		}}
	},
	"triangular": func(m, n, k int) scheduled {
		a, b, c := mixed(1, m*k), mixed(2, k*n), make([]float32, m*n)
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			sum := float32(j)
			for p := 0; p < min(2*i, k); p++ {
				sum += float32(a[i*k+p] * b[p*n+j])
			}
			c[i*n+j] = sum
		}}
	},
	"columns of loaded lengths, of which one is too long": func(m, n, k int) scheduled {
		lengths, a, b, c := below(1, n, k), below(2, m*k, 99), below(3, k*n, 99), make([]int32, m*n)
		lengths[n-1] = int32(k + n%2)
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			top := int32(-99)
			for p := range int(lengths[j]) {
				top = max(top, a[i*k+p]-b[p*n+j])
			}
			c[i*n+j] = top
		}}
	},
	"an item a row": func(m, n, k int) scheduled {
		a, b, c := mixed(1, m*k), mixed(2, k*n), make([]float32, m*n)
		return inLine(m, c, func(i int) {
			for j := 1; j < n; j++ {
				var sum float32
				for p := range k {
					sum += float32(a[i*k+p] * b[p*n+j])
				}
				c[i*n+j] = sum
			}
		})
	},
	"an item a row, which it adds to": func(m, n, k int) scheduled {
		a, b, c := mixed(1, m*k), mixed(2, k*n), mixed(3, m*n)
		return inLine(m, c, func(i int) {
			row := c[i*n:][:n]
			for j := range n {
				row[j] /= 2
			}
			for p, x := range a[i*k:][:k] {
				for j := range row {
					row[j] += float32(x * b[p*n+j])
				}
			}
		})
	},
	"an item a row, whose cells depend on each other": func(m, n, k int) scheduled {
		a, b, c := below(1, m*k, 9), below(2, k*n, 9), below(3, m*n, 9)
		return mustBeRefused(inLine(m, c, func(i int) {
			for j := 1; j < n; j++ {
				sum := c[i*n+j-1]
				for p := range k {
					sum += a[i*k+p] * b[p*n+j]
				}
				c[i*n+j] = sum
			}
		}))
	},
	"an item a row, whose last cell steers what follows": func(m, n, k int) scheduled {
		a, b, c, d := below(1, m*k, 9), below(2, k*n, 9), make([]int32, m*n), make([]int32, m*n)
		picks, options := below(3, n, 2), below(4, 2*m, 999)
		return mustBeRefused(inLine(m, [][]int32{c, d}, func(i int) {
			var last int32
			for j := range n {
				var sum int32
				for p := range k {
					sum += a[i*k+p] * b[p*n+j]
				}
				c[i*n+j] = sum
				if picks[j] > 0 {
					last = options[2*i]
				} else {
					last = options[2*i+1]
				}
			}
			for j := range n {
				d[i*n+j] = last
			}
		}))
	},
	"sums that a row or a column shares, for some items": func(m, n, k int) scheduled {
		a, b, weights, c := below(1, m*k, 9), below(2, k*n, 9), below(3, k, 9), make([][3]int32, m*n)
		starts := below(4, m, 99)
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			if i%2 == 1 {
				return
			}
			if starts[j%m] < 50 {
				return
			}
			var sum, weight int32
			ofRow := starts[i]
			for p := range k {
				sum, weight, ofRow = sum+a[i*k+p]*b[p*n+j], weight+weights[p], ofRow+a[i*k+p]
			}
			c[i*n+j] = [3]int32{sum, weight, ofRow}
		}}
	},
	"an item a row, with a short operand": func(m, n, k int) scheduled {
		a, b, c := below(1, m*k, 9), below(2, max(0, k*n-n/2), 9), make([]int32, m*n)
		return mustBeRefused(inLine(m, c, func(i int) {
			for j := range n {
				for p := range k {
					c[i*n+j] += a[i*k+p] * b[p*n+j]
				}
			}
		}))
	},
	"gathered":             gathered(0),
	"gathered past an end": gathered(1),
	"a short operand": func(m, n, k int) scheduled {
		a, b, c := mixed(1, m*k), mixed(2, max(0, k*n-n/2)), make([]float32, m*n)
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			var sum float32
			for p, x := range a[i*k:][:k] {
				sum += float32(x * b[p*n+j])
			}
			c[i*n+j] = sum
		}}
	},
	"a long ending": func(m, n, k int) scheduled {
		a, b, c := below(1, m*k, 9), below(2, k*n, 9), make([]uint64, m*n)
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			var sum int32
			for p := range k {
				sum += a[i*k+p] * b[p*n+j]
			}
			h := uint64(sum)
			for range 24 {
				h = (h ^ h>>29) * 0xbf58476d1ce4e5b9
			}
			for h%5 != 0 {
				h /= 3
			}
			c[i*n+j] = h
		}}
	},
	"an operand that the item writes first": func(m, n, k int) scheduled {
		a, b, c := below(1, m*k, 9), below(2, k*n, 9), below(3, m*n, 9)
		which := below(4, m*n, 1)
		return scheduled{count: [3]int{n, m, 1}, memory: c, refused: true, body: func(j, i, _ int) {
			c[i*n+j+int(which[i*n+j])] = 7
			sum := c[i*n+j]
			for p := range k {
				sum += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = sum
		}}
	},
}

// gathered takes its rows through a table, of which so many entries are out of range.
func gathered(bad int) func(m, n, k int) scheduled {
	return func(m, n, k int) scheduled {
		table, a, b, c := below(1, m, 7), mixed(2, 7*k), mixed(3, k*n), make([]float32, m*n)
		for i := range bad {
			table[m-2-i] = 7
		}
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			var sum float32
			for p := range k {
				sum += float32(a[int(table[i])*k+p] * b[p*n+j])
			}
			c[i*n+j] = sum
		}}
	}
}

func TestContractionsAtTheEdgesOfTiles(t *testing.T) {
	cases := []struct {
		tiles   contraction.Tiles
		blocks  contraction.Blocks
		m, n, k int
	}{
		{contraction.Tiles{Threads: [2]int{8, 4}, Items: [2]int{8, 4}, Depth: 8},
			contraction.Blocks{Lanes: 32, Rows: 3, Tile: [2]int{64, 12}, Depth: 32}, 20, 68, 40},
		{contraction.Tiles{Threads: [2]int{4, 16}, Items: [2]int{2, 2}, Depth: 16},
			contraction.Blocks{Lanes: 16, Rows: 4, Tile: [2]int{16, 32}, Depth: 16}, 33, 15, 35},
	}
	for _, name := range slices.Sorted(maps.Keys(contractions)) {
		for _, c := range cases {
			t.Run(fmt.Sprint(name, "/", c.n), func(t *testing.T) {
				agreeUnder(t, []pass.Schedule{c.tiles, c.blocks}, func() scheduled { return contractions[name](c.m, c.n, c.k) })
			})
		}
	}
}

func TestContractionsOfFewTurns(t *testing.T) {
	tiles := contraction.Tiles{Threads: [2]int{8, 4}, Items: [2]int{2, 2}, Depth: 4}
	blocks := contraction.Blocks{Lanes: 16, Rows: 2, Tile: [2]int{16, 4}, Depth: 16}
	for _, k := range []int{64, 0, 1, 4, 5} {
		agreeUnder(t, []pass.Schedule{tiles, blocks}, func() scheduled {
			s := contractions["product"](9, 17, k)
			s.refused = k < 4 // no loop is left
			return s
		})
	}
}
