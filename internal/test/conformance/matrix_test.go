package conformance

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/half"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
	"github.com/sickle/sickle/internal/compile/schedule/team"
)

// eighths are few and small, so that sums of their products are exact in any order.
func eighths[T any](seed, n int, convert func(float32) T) []T {
	numbers := below(seed, n, 41)
	return Table(n, func(i int) T { return convert(float32(numbers[i]-20) / 8) })
}

func asIs(x float32) float32 { return x }

func smallInts[T int8 | uint8](seed, n int) []T {
	numbers := below(seed, n, 256)
	return Table(n, func(i int) T { return T(numbers[i]) })
}

var matrixProducts = map[string]func(m, n, k int) scheduled{
	"bfloat16 by rows": func(m, n, k int) scheduled {
		a, b, c := eighths(1, m*k, half.ToBFloat16), eighths(2, n*k, half.ToBFloat16), make([]half.BFloat16, m*n)
		return scheduled{count: [3]int{n, m, 1}, memory: view[uint16](c), body: func(j, i, _ int) {
			var sum float32
			for p := range k {
				sum += a[i*k+p].Float32() * b[j*k+p].Float32()
			}
			c[i*n+j] = half.ToBFloat16(sum)
		}}
	},
	"float16 by columns, subtracted": func(m, n, k int) scheduled {
		a, b, c := eighths(1, m*k, half.ToFloat16), eighths(2, n*k, half.ToFloat16), eighths(3, m*n, asIs)
		return scheduled{count: [3]int{m, n, 1}, memory: c, body: func(i, j, _ int) {
			for p := range k {
				c[i*n+j] -= a[p*m+i].Float32() * b[p*n+j].Float32()
			}
		}}
	},
	"two products of rounded and dequantised factors": func(m, n, k int) scheduled {
		x, w, v, c := eighths(1, m*k, asIs), smallInts[int8](2, n*k), smallInts[uint8](3, n*k), make([]float32, m*n)
		dot := func(i int, weight func(p int) float32) (sum float32) {
			for p, x := range x[i*k:][:k] {
				sum += half.ToBFloat16(x).Float32() * weight(p)
			}
			return sum
		}
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			gate := dot(i, func(p int) float32 { return half.ToBFloat16(float32(w[j*k+p]) / 4).Float32() })
			c[i*n+j] = max(gate, 0) + dot(i, func(p int) float32 { return float32(int(v[j*k+p]&15) - 8) })
		}}
	},
	"bytes": func(m, n, k int) scheduled {
		a, b, c := smallInts[uint8](1, m*k), smallInts[int8](2, n*k), make([]int32, m*n)
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			sum := int32(math.MaxInt32 - i)
			for p := range k {
				sum += int32(a[i*k+p]) * int32(b[j*k+p])
			}
			c[i*n+j] = sum
		}}
	},
	"bytes by columns, in an int": func(m, n, k int) scheduled {
		a, b, c := smallInts[int8](1, m*k), smallInts[int8](2, n*k), make([]int, m*n)
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			sum := j << 40
			for p := range k {
				sum += int(a[i*k+p]) * int(b[p*n+j])
			}
			c[i*n+j] = sum
		}}
	},
	"rows through a table, of which one is out of range": func(m, n, k int) scheduled {
		table, a, b, c := below(1, m, 7), smallInts[int8](2, 7*k), smallInts[int8](3, n*k), make([]int32, m*n)
		table[m-2] = 7
		return scheduled{count: [3]int{n, m, 1}, memory: c, body: func(j, i, _ int) {
			var sum int32
			for p := range k {
				sum += int32(a[int(table[i])*k+p]) * int32(b[j*k+p])
			}
			c[i*n+j] = sum
		}}
	},
}

func TestMatrixUnitsAtTheEdgesOfTiles(t *testing.T) {
	fragments := contraction.Matrix{SubGroups: [2]int{2, 2}, Items: [2]int{32, 16}, Stages: 3}
	panels := contraction.Matrix{SubGroups: [2]int{1, 8}, Items: [2]int{128, 16}, Stages: 2, Panels: true}
	cases := []struct {
		schedule contraction.Matrix
		m, n, k  int
	}{{fragments, 40, 72, 272}, {fragments, 33, 19, 67}, {panels, 136, 80, 128}}
	for _, name := range slices.Sorted(maps.Keys(matrixProducts)) {
		for _, c := range cases {
			t.Run(fmt.Sprint(name, "/", c.k), func(t *testing.T) {
				setup := func() scheduled { return matrixProducts[name](c.m, c.n, c.k) }
				agreeUnder(t, []pass.Schedule{c.schedule}, setup, sickle.Reassociate())
			})
		}
	}
}

// Without Reassociate the units must give the very bits of fused multiply-adds in order, a zero's sign too.
func TestMatrixUnitsKeepTheOrderOfFloat64s(t *testing.T) {
	schedule := contraction.Matrix{SubGroups: [2]int{2, 2}, Items: [2]int{16, 32}, Stages: 3}
	for _, size := range [][3]int{{66, 34, 90}, {35, 17, 37}} {
		m, n, k := size[0], size[1], size[2]
		wide := func(seed, n int) []float64 {
			narrow := mixed(seed, n)
			return Table(n, func(i int) float64 { return float64(narrow[i]) / 3 })
		}
		agreeUnder(t, []pass.Schedule{schedule}, func() scheduled {
			a, b, c := wide(1, m*k), wide(2, k*n), make([]float64, m*n)
			for p := range k {
				a[p], a[k+p], b[p*n] = math.Copysign(0, -1), a[k+p]*0x1p-1060, math.Abs(b[p*n])
			}
			return scheduled{count: [3]int{n, m, 1}, memory: view[uint64](c), body: func(j, i, _ int) {
				sum := math.Copysign(0, -1)
				for p := range k {
					sum = math.FMA(a[i*k+p], b[p*n+j], sum)
				}
				c[i*n+j] = sum
			}}
		})
	}
}

func TestDotProductsOfBytes(t *testing.T) {
	const m, k = 9, 400
	schedule := team.Schedule{Layout: team.Within, Members: 8, Teams: 4, Turns: 16}
	agreeUnder(t, inLanes(16, schedule), func() scheduled {
		a, b, x, y := smallInts[int8](1, m*k), smallInts[uint8](2, m*k), smallInts[int8](3, k), smallInts[uint8](4, k)
		out := make([][3]int, m)
		return scheduled{count: [3]int{m, 1, 1}, memory: out, body: func(i, _, _ int) {
			signed, mixed, unsigned := int32(math.MaxInt32), 0, uint32(0)
			for p := range k {
				signed += int32(a[i*k+p]) * int32(x[p])
				mixed += int(a[i*k+p])*int(y[p]) + p
				unsigned += uint32(b[i*k+p]) * uint32(y[p])
			}
			out[i] = [3]int{int(signed), mixed, int(unsigned)}
		}}
	})
}
