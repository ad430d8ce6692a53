package conformance

import (
	"math"
	"testing"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/team"
)

// A thread whose own row is empty never loads the scale, nor computes the factor, but helps with other rows.
func TestHelpersGetWhatAllRowsShare(t *testing.T) {
	const m = 70
	inTiers := team.Schedule{Layout: team.OnDemand, Members: 32, Teams: 2, Turns: 2, Alone: 8, InSubGroup: 64}
	agreeUnder(t, []pass.Schedule{inTiers}, func() scheduled {
		starts := make([]int32, m+1)
		for i := range m {
			starts[i+1] = starts[i] + int32([]int{0, 3, 40, 301, 7}[i%5])
		}
		values, scales, y := mixed(1, int(starts[m])), mixed(2, 2), make([]float64, m)
		width := float64(len(values))
		return inLine(m, y, func(i int) {
			var sum float64
			for _, x := range values[starts[i]:starts[i+1]] {
				sum += float64(float64(x*scales[1]) * (1 / math.Sqrt(width)))
			}
			y[i] = sum
		})
	})
}

func TestCommonTermsBesideAnInnerReduction(t *testing.T) {
	c := teams[1]
	agreeUnder(t, inLanes(16, c.Schedule), func() scheduled {
		m, n := c.m, c.n
		a, limits, counts, out := mixed(1, m*n), mixed(2, n), below(3, n+8, 99), make([][2]float32, m)
		return inLine(m, out, func(i int) {
			var level float32
			var total int32
			for j := range n {
				level = min(level+a[i*n+j], limits[j])
				for k := range counts[j] & 7 {
					total += counts[j+int(k)]
				}
			}
			out[i] = [2]float32{level, float32(total)}
		})
	})
}

// A cell that is kept in a register past a check is first read at a clamped index, whose limit the host derives.
func TestSchedulesAfterAClampedLoad(t *testing.T) {
	const m, sums, n = 3, 40, 70
	agreeUnder(t, inLanes(16, teams[2].Schedule), func() scheduled {
		at, x, y := below(1, m*sums*n, n), mixed(2, n), mixed(3, m*sums)
		return inLine(m, y, func(i int) {
			for p := range len(y) / m {
				for j := range x {
					y[i*sums+p] += x[at[(i*sums+p)*n+j]]
				}
			}
		})
	})
}

// The second loop could compute the gathered value again, but other members may get there after the first has failed.
func TestNoLoadIsRepeatedWithoutItsCheck(t *testing.T) {
	for _, c := range teams[:2] {
		agreeUnder(t, inLanes(16, c.Schedule), func() scheduled {
			m, n := c.m, c.n&^15
			at, x, marks, y := below(1, m*n, 10), mixed(2, 10), make([]uint8, m*n), make([]float32, m*n)
			at[m*n-n/2+5] = 1 << 30
			return inLine(m, y, func(i int) {
				for j := range n {
					y[i*n+j], marks[i*n+j] = x[at[i*n+j]], 1
				}
				for j := range n {
					y[i*n+j] *= 3
				}
			})
		})
	}
}
