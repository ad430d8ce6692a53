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
	"github.com/sickle/sickle/internal/compile/schedule/team"
)

// rowLoops have m items, whose loops have about n turns.
var rowLoops = map[string]func(m, n int) scheduled{
	"from the second element": func(m, n int) scheduled {
		a, out := mixed(1, m*n), make([]float32, m*n)
		return inLine(m, [][]float32{out}, func(i int) {
			sum, top := a[i*n], a[i*n]
			for j := 1; j < n; j++ {
				sum += a[i*n+j]
				out[i*n+j] = sum
			}
			for _, x := range a[i*n+1 : (i+1)*n] {
				top = max(top, x)
			}
			out[i*n] = top
		})
	},
	"dot product that accumulates": func(m, n int) scheduled {
		a, x, y := mixed(1, m*n), mixed(2, n), mixed(3, m)
		return inLine(m, y, func(i int) {
			for j := range n {
				y[i] += float32(a[i*n+j] * x[j])
			}
		})
	},
	"gathered sum that accumulates": func(m, n int) scheduled {
		at, x, y := below(1, m*n, n), mixed(2, n), mixed(3, m)
		return inLine(m, y, func(i int) {
			for _, j := range at[i*n:][:n] {
				y[i] += x[j]
			}
		})
	},
	"three passes in place": func(m, n int) scheduled {
		a := mixed(1, m*n)
		return inLine(m, a, func(i int) {
			row := a[i*n:][:n]
			top := row[0]
			for _, x := range row[1:] {
				top = max(top, x)
			}
			var sum float32
			for j, x := range row {
				row[j] = x - top
				sum += row[j]
			}
			first := row[n/2]
			for j := range row {
				row[j] = row[j]/sum + first
			}
			row[1] = row[n-1]
		})
	},
	"rows that are stored and then scaled": func(m, n int) scheduled {
		a, b, out := mixed(1, m*n), mixed(2, m*n), make([]float32, m*n)
		normalise := func(out, in []float32) {
			var sum float32
			for j, x := range in {
				out[j] = x - float32(j)
				sum += out[j]
			}
			for j := range in {
				out[j] /= sum
			}
		}
		return inLine(m, [][]float32{b, out}, func(i int) {
			normalise(out[i*n:][:n], a[i*n:][:n])
			normalise(b[i*n:][:n], b[i*n:][:n])
		})
	},
	"prefix sums in place": func(m, n int) scheduled {
		a := mixed(1, m*n)
		return inLine(m, a, func(i int) {
			for j := 1; j < n; j++ {
				a[i*n+j] += a[i*n+j-1]
			}
		})
	},
	"searches with ties, zeros and NaNs": func(m, n int) scheduled {
		odd := []float32{0, float32(math.Copysign(0, -1)), float32(math.NaN()), -1}
		picks, out := below(1, m*n, 4), make([][6]float32, m)
		a := Table(m*n, func(i int) float32 { return odd[picks[i]] })
		return inLine(m, out, func(i int) {
			first, last, least := a[i*n], float32(-2), int32(9)
			firstAt, lastAt, leastAt := -1, -1, -1
			for j, x := range a[i*n:][:n] {
				if x > first {
					first, firstAt = x, j
				}
				if j%3 != 0 && x >= last {
					last, lastAt = x, j
				}
				if p := picks[i*n+j]; p < least {
					least, leastAt = p, j
				}
			}
			out[i] = [6]float32{first, last, float32(least), float32(firstAt), float32(lastAt), float32(leastAt)}
		})
	},
	"integers of bytes": func(m, n int) scheduled {
		wide, out := below(1, m*n, 256), make([][4]int, m)
		a := Table(m*n, func(i int) uint8 { return uint8(wide[i]) })
		return inLine(m, out, func(i int) {
			sum, odd, bits, product := i, 0, 5, 3
			for _, x := range a[i*n:][:n] {
				sum, bits, product = sum-int(x), bits^int(x), product*int(x|1)
				if x%2 == 1 {
					odd++
				}
			}
			out[i] = [4]int{sum, odd, bits, product}
		})
	},
	"prefix sums and the greatest": func(m, n int) scheduled {
		a, sums, tops := mixed(1, m*n), make([]float32, m*n), make([]float32, m)
		return inLine(m, [][]float32{sums, tops}, func(i int) {
			var sum, top float32
			for j := range n {
				if x := a[i*n+j]; x > -20 {
					sums[i*n+j] = sum
					sum += x
				}
				top = max(top, sum)
			}
			tops[i] = top
		})
	},
	"columns, backwards in steps": func(m, n int) scheduled {
		a, ends := mixed(1, m*n), make([]int, m)
		return inLine(m, []any{a, ends}, func(j int) {
			var sum float64
			i := n - 1
			for ; i >= 0; i -= 3 {
				sum += float64(a[i*m+j])
			}
			ends[j] = i
			for i := range n {
				a[i*m+j] -= float32(sum)
			}
		})
	},
	"a loop in each turn, for some items": func(m, n int) scheduled {
		a, out := below(1, m*n+40, 99), make([]int32, m)
		return inLine(m, out, func(i int) {
			if i%3 == 1 {
				return
			}
			var total int32
			for j := range n {
				for _, x := range a[i*n+j:][:a[j]%5] {
					total += x
				}
			}
			out[i] = total
		})
	},
	"a counter that wraps": func(m, n int) scheduled {
		out, limit := make([]int32, m), int32(math.MaxInt32-1<<13)
		from := limit - int32(n)<<15 - 1 // its last step passes the limit, and the greatest int32 too
		return inLine(m, out, func(i int) {
			sum := int32(i)
			for k := from; k < limit; k += 1 << 15 {
				if sum += k >> 8; k < 0 {
					panic("wrapped")
				}
			}
			out[i] = sum
		})
	},
	"the first bad index of several": func(m, n int) scheduled {
		at, x, y := below(1, m*n, 10), mixed(2, 10), make([]float32, m)
		for j := n / 2; j < n; j += 3 {
			at[(m-1)*n+j] = int32(j + 10)
		}
		return inLine(m, y, func(i int) {
			var sum float32
			for _, j := range at[i*n:][:n] {
				sum += x[j]
			}
			y[i] = sum
		})
	},
	"a turn that reads an earlier one's store": func(m, n int) scheduled {
		a := below(1, m*n, 9)
		return mustBeRefused(inLine(m, a, func(i int) {
			for j := 2; j < n; j++ {
				a[i*n+j] += a[i*n+j-2]
			}
		}))
	},
	"turns that store to one place": func(m, n int) scheduled {
		at, out := below(1, n, 5), make([]int, 5*m)
		return mustBeRefused(inLine(m, out, func(i int) {
			for j, place := range at {
				out[5*i+int(place)] = j
			}
		}))
	},
	"copies of bytes and of structs": func(m, n int) scheduled {
		type pair struct{ a, b int16 }
		bytes, pairs := smallInts[uint8](1, m*n+1), Table(m*n, func(i int) pair { return pair{int16(i), int16(-i)} })
		toBytes, toPairs := make([]uint8, m*(n+1)), make([]pair, m*n)
		return inLine(m, []any{toBytes, toPairs}, func(i int) {
			copy(toBytes[i*(n+1):][:n], bytes[(m-1-i)*n+1:])
			copy(toPairs[i*n:][:n], pairs[(m-1-i)*n:])
		})
	},
	"a copy within a row": func(m, n int) scheduled {
		a := smallInts[uint8](1, m*n)
		return mustBeRefused(inLine(m, a, func(i int) { copy(a[i*n+i%2:(i+1)*n], a[i*n+1-i%2:(i+1)*n]) }))
	},
	"16-bit floats with a scale for each block": func(m, n int) scheduled {
		terms, scales, out := mixed(1, m*n), mixed(2, m*n), make([]half.Float16, m*n)
		a := Table(m*n, func(i int) half.Float16 { return half.ToFloat16(terms[i]) })
		return inLine(m, out, func(i int) {
			for j := range n {
				out[i*n+j] = half.ToFloat16(a[i*n+j].Float32() * scales[i+j/32] * scales[(j+1)/32] * scales[j/16])
			}
		})
	},
	"a stride of zero": func(m, n int) scheduled {
		a, out, stride := below(1, m*n, 99), make([]int32, m), n-n*min(m, 1)
		return inLine(m, out, func(i int) {
			for j := range n {
				out[i+j*stride] = a[i*n+j]
			}
		})
	},
}

var teams = []struct {
	team.Schedule
	m, n int
}{
	{team.Schedule{Layout: team.Within, Members: 8, Teams: 8, Turns: 8}, 11, 132},
	{team.Schedule{Layout: team.Along, Members: 16, Teams: 4, Turns: 4}, 6, 200},
	{team.Schedule{Layout: team.Along, Members: 64, Teams: 1, Turns: 2}, 3, 259},
	{team.Schedule{Layout: team.Across, Members: 8, Teams: 8, Turns: 4}, 11, 70},
	{team.Schedule{Layout: team.Along, Members: 16, Teams: 4, Turns: 8, Adders: true}, 6, 332},
	{team.Schedule{Layout: team.Along, Members: 64, Teams: 1, Turns: 1, Adders: true}, 2, 195},
}

// inLanes is the schedules that a CPU takes, and then one for other devices.
func inLanes(lanes int, otherwise team.Schedule) []pass.Schedule {
	return []pass.Schedule{team.Schedule{Layout: team.Lanes, Members: lanes, Teams: 1, Turns: 4}, otherwise}
}

func TestTeamsShareLoops(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(rowLoops)) {
		for i, c := range teams {
			t.Run(fmt.Sprint(name, "/", c.n), func(t *testing.T) {
				agreeUnder(t, inLanes(16<<(i%2), c.Schedule), func() scheduled { return rowLoops[name](c.m, c.n) })
			})
		}
	}
}

func TestTeamsShareInnerLoops(t *testing.T) {
	const m, planes, n = 5, 3, 70
	wholeSubGroup := []pass.Schedule{
		team.Schedule{Layout: team.Within, Members: 64, Teams: 2, Turns: 2},
		team.Schedule{Layout: team.Within, Members: 32, Teams: 2, Turns: 2},
	}
	for _, schedules := range [][]pass.Schedule{wholeSubGroup, {teams[2].Schedule}} {
		for _, stride := range []int{1, 0, 2} { // all turns store to one place; the last item panics
			agreeUnder(t, schedules, func() scheduled {
				a, out := mixed(1, planes*m*n), make([]float32, 2*m*n-2)
				return inLine(m, [][]float32{a, out}, func(i int) {
					var sum float32
					for plane := range 1 + i%planes {
						row := a[(plane*m+i)*n:][:n]
						for _, x := range row {
							sum += x
						}
						for j := range row {
							row[j] -= sum
						}
						sum = row[n-1] / 64
						for j := range n {
							out[2*i*n+j*stride] += row[n-1-j]
						}
					}
				})
			})
		}
	}
}

// unevenRows are empty, short and long. So many entries of the longest are out of range.
func unevenRows(bad int) scheduled {
	const m, columns = 70, 50
	starts := make([]int32, m+1)
	for i := range m {
		starts[i+1] = starts[i] + int32([]int{0, 3, 9, 40, 2, 301, 7}[i%7])
	}
	at, values := below(1, int(starts[m]), columns), mixed(2, int(starts[m]))
	for j := range bad {
		at[int(starts[6])-1-7*j] = int32(columns + j)
	}
	x, y := mixed(3, columns), make([]float32, m)
	return inLine(m, [][]float32{y, values}, func(i int) {
		var sum float32
		for p := starts[i]; p < starts[i+1]; p++ {
			sum += float32(values[p] * x[at[p]])
		}
		y[i] = sum
		for p := int(starts[i]); p < int(starts[i+1]); p++ {
			values[p] -= sum
		}
	})
}

func TestTeamsShareUnevenRows(t *testing.T) {
	onDemand := team.Schedule{Layout: team.OnDemand, Members: 32, Teams: 2, Turns: 4, Alone: 8}
	inTiers := team.Schedule{Layout: team.OnDemand, Members: 32, Teams: 2, Turns: 2, Alone: 8, InSubGroup: 64}
	longFirst := inTiers
	longFirst.Scouts = true
	for _, s := range []team.Schedule{onDemand, inTiers, longFirst, teams[0].Schedule, teams[1].Schedule} {
		for _, bad := range []int{0, 5} {
			schedules := inLanes(16, s)
			if s.Layout == team.OnDemand { // for a device whose sub-groups have 64 lanes
				s64 := s
				s64.Members = 64
				schedules = append(schedules, s64)
			}
			agreeUnder(t, schedules, func() scheduled { return unevenRows(bad) })
		}
	}
}

// Whole numbers give the same sum in any order, so all results must have Go's bits.
func TestReassociateLeavesACompensatedSumAlone(t *testing.T) {
	for i, c := range teams {
		agreeUnder(t, inLanes(16<<(i%2), c.Schedule), func() scheduled {
			whole, terms, out := below(1, c.m*c.n, 99), mixed(2, c.m*c.n), make([][3]float32, c.m)
			return inLine(c.m, out, func(i int) {
				plain, product := float32(i), float32(3)
				var sum, lost float32
				for j := range c.n {
					plain -= float32(whole[i*c.n+j])
					product *= float32(1 - 2*(whole[i*c.n+j]&1))
					term := terms[i*c.n+j] - lost
					next := sum + term
					sum, lost = next, next-sum-term
				}
				out[i] = [3]float32{plain, product, sum}
			})
		}, sickle.Reassociate())
	}
}

func TestLanesShareInnerLoops(t *testing.T) {
	const m, n = 5, 75
	lanes := []pass.Schedule{team.Schedule{Layout: team.Lanes, Members: 16, Teams: 1, Turns: 4}}
	for _, short := range []int{0, 9} {
		agreeUnder(t, lanes, func() scheduled {
			a, weights, rows, visits := mixed(1, 3*n-short), below(2, 3*m, 5), mixed(3, m*n), make([]int32, 1)
			return inLine(m, []any{rows, visits}, func(i int) {
				row := rows[i*n:][:n]
				for p := range 3 {
					if weights[3*i+p] == 0 {
						continue
					}
					top := row[p]
					for j := range row {
						row[j] += float32(float32(weights[3*i+p]) * a[p*n+j])
						top = max(top, row[j])
					}
					row[p+1] = top - row[n-1]
					sickle.AtomicAdd(&visits[0], 1)
				}
			})
		})
	}
}

// The items store along Y, which a CPU's plan makes its first dimension.
func TestLanesTakeItemsInAnotherOrder(t *testing.T) {
	const nx, ny, nz, n = 3, 4, 2, 70
	for _, short := range []int{0, n + 5} {
		agreeUnder(t, inLanes(16, teams[0].Schedule), func() scheduled {
			a, out := below(1, nx*ny*nz*n-short, 99), make([]int32, nx*ny*nz)
			return scheduled{count: [3]int{nx, ny, nz}, memory: out, body: func(x, y, z int) {
				var sum int32
				for k := range n {
					sum += a[((x*nz+z)*ny+y)*n+k]
				}
				out[(x*nz+z)*ny+y] = sum
			}}
		})
	}
}
