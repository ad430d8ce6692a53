package conformance

import (
	"math"
	"testing"
)

// Each of these loops round an inner loop that reads the item's own row again, which may be run for several turns at once.
func TestLoopsAroundADotProduct(t *testing.T) {
	const items, width = 5, 68
	points := mixed(1, items*width)
	dot := func(i int, other []float32) (sum float32) {
		for p, x := range points[i*width:][:width] {
			sum += float32(x * other[p])
		}
		return sum
	}
	for _, m := range []int{37, 1, 48} {
		centres := mixed(2, m*width)
		agreeUnder(t, nil, func() scheduled {
			nearest := make([]int, items)
			return inLine(items, nearest, func(i int) {
				best, at := float32(math.Inf(1)), -1
				for j := range m {
					if d := dot(i, centres[j*width:][:width]); d < best {
						best, at = d, j
					}
				}
				nearest[i] = at
			})
		})
		agreeUnder(t, nil, func() scheduled {
			scores := make([]float32, items*m)
			return inLine(items, scores, func(i int) {
				var total float32
				for j := m - 1; j >= 0; j -= 2 {
					total += dot(i, centres[j*width:][:width])
					scores[i*m+j] = total
				}
			})
		})
		agreeUnder(t, nil, func() scheduled { // each turn changes what the next reads
			rows := mixed(3, items*width)
			return inLine(items, rows, func(i int) {
				for j := range m {
					var sum float32
					for p := range width {
						sum += float32(rows[i*width+p] * centres[j*width+p])
					}
					rows[i*width+j%width] = sum / 4096
				}
			})
		})
	}
}
