package conformance

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sickle/sickle"
)

var batchPrograms = flag.Int("batches", 6, "how many random programs TestRandomBatches runs")

// inBatches runs launches in enough batches to get them fused and into a graph. Each
// time they start from the same data, and must leave the bits that they do with no batch.
func inBatches[T any](t *testing.T, q *sickle.Queue, data []T, launches func() error) {
	t.Helper()
	initial, b := slices.Clone(data), Hold(t, data)
	var want []T
	Launched(t, q, launches())
	Must(t, b.View(func() { want = slices.Clone(data) }))
	for range 4 {
		Must(t, b.Update(func() { copy(data, initial) }))
		Must(t, q.Batch(launches))
		Must(t, b.View(func() { Equal(t, data, want) }))
	}
	Must(t, b.Close())
}

func TestFusionRoundsBetweenLaunches(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		const n = 3000
		all := Table(4*n, func(i int) float32 { return 1 + float32(i)/4099 })
		x, y, z, w := all[:n], all[n:2*n], all[2*n:3*n], all[3*n:]
		want := Table(n, func(i int) float32 { return float32(x[i]*y[i]) - w[i] })
		inBatches(t, q, all, func() error {
			return cmp.Or(
				q.For(n, func(i int) { z[i] = x[i] * y[i] }),
				q.For(n, func(i int) { z[i] -= w[i] }))
		})
		Equal(t, z, want)
	})
}

func TestFusionJoinsLoops(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		rows, cols, depth := 37, 72, 70
		all := Table(4*80*80, func(i int) float32 { return float32(i%89)/7 - 6 })
		a, b, c, bias := all[:rows*depth], all[6400:][:depth*cols], all[12800:][:rows*cols], all[19200:][:cols]
		dot := func(row, col int) (sum float32) {
			for k := range depth {
				sum += a[row*depth+k] * b[k*cols+col]
			}
			return sum
		}
		relu := func(s []float32) error { return q.For(len(s), func(i int) { s[i] = max(s[i], 0) }) }
		inBatches(t, q, all, func() error {
			return cmp.Or(
				q.For2(cols, rows, func(x, y int) { c[y*cols+x] = dot(y, x) }),
				q.For2(cols, rows, func(x, y int) { c[y*cols+x] += bias[x] }),
				relu(c),
				relu(bias),
				q.For(rows*cols, func(i int) { c[i] /= 3 }),
				q.For2(rows, cols, func(x, y int) { c[x*cols+y] -= dot(x, y) }),
				q.For(rows, func(i int) { bias[i] = dot(i, 0) }),
				relu(bias[:rows]))
		})
	})
}

func collatzSteps(n int32) int32 {
	switch {
	case n <= 1:
		return 0
	case n%2 == 0:
		return 1 + collatzSteps(n/2)
	}
	return 1 + collatzSteps(3*n+1)
}

func TestFusionTakesAnyGo(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		x, names := Table(50, func(i int) int32 { return int32(i) }), map[int32]int32{3: 30, 7: 70}
		inBatches(t, q, x, func() error {
			return cmp.Or(
				q.For(len(x), func(i int) { x[i] = collatzSteps(x[i]) }),
				q.For(len(x), func(i int) { x[i] += (&[4]int32{1, 2, 3, 4})[x[i]&3] }),
				q.For(len(x), func(i int) { x[i] += names[x[i]] }),
				q.For(len(x), func(i int) {
					defer func() {
						if recover() != nil {
							x[i] = -1
						}
					}()
					x[i] = 1000 / (x[i] % 5)
				}),
				q.For(len(x), func(i int) { x[i] *= 3 }, sickle.StrictMath()))
		})
	})
}

// action is a launch of a random program, and the plain loop that it must agree with.
type action struct {
	nx, ny, offset int
	body           func(i int)
	body2          func(x, y int)
}

func (a action) launch(q *sickle.Queue) error {
	if a.body != nil {
		return q.For(a.nx, a.body, sickle.Offset(a.offset))
	}
	return q.For2(a.nx, a.ny, a.body2)
}

func (a action) loop() {
	for i := range a.nx * max(a.ny, 1) {
		if a.body != nil {
			a.body(a.offset + i)
		} else {
			a.body2(i%a.nx, i/a.nx)
		}
	}
}

// randomAction mostly picks what can be fused, and often what only nearly can. Only a gather can panic.
func randomAction(r *rand.Rand, arrays [][]int32, picks []int32, w, h int) action {
	n, order, k := w*h, r.Perm(len(arrays)), r.Int32N(9)
	part := func(s []int32) []int32 { return s[r.IntN(8)/7:] }
	dst, src := part(arrays[order[0]]), part(arrays[order[1]])
	switch r.IntN(16) {
	case 0:
		return action{nx: n, body: func(i int) { dst[i] ^= src[n-1-i] }}
	case 1:
		return action{nx: n, body: func(i int) { dst[i] += src[i] - src[i+1] }}
	case 2:
		return action{nx: n, body: func(i int) { dst[2*i], dst[2*i+1] = dst[2*i+1]+k, src[2*i] }}
	case 3:
		return action{nx: n, body: func(i int) { dst[i] -= src[0] }}
	case 4:
		return action{nx: n, body: func(i int) { dst[i] += src[picks[i]] }}
	case 5:
		return action{nx: n, body: func(i int) { sickle.AtomicAdd(&dst[i&3], src[i]) }}
	case 6:
		return action{nx: n, body: func(i int) {
			for j := range int(k) {
				dst[i] = 3*dst[i] + src[i+j]
			}
		}}
	case 7, 8:
		stride := w + r.IntN(4)/3
		return action{nx: w, ny: h, body2: func(x, y int) { dst[y*stride+x] += src[y*stride+x] * int32(x) }}
	case 9:
		return action{nx: w, ny: h, body2: func(x, y int) { dst[x*h+y] += src[y*w+x] }}
	case 10:
		src = dst
	}
	return action{nx: n, offset: r.IntN(8) / 7, body: func(i int) { dst[i] = 5*dst[i] + k*src[i] + int32(i) }}
}

// randomProgram returns its actions, which work on all.
func randomProgram(seed int) (actions []action, all, picks []int32) {
	r := rand.New(rand.NewPCG(uint64(seed), 17))
	shape := [][2]int{{8, 5}, {96, 50}, {1, 1}, {7, 1}, {16, 16}}[seed%5]
	w, h := shape[0], shape[1]
	length := 2*w*h + 12
	all, picks = Table(3*length, func(int) int32 { return r.Int32() }), Table(w*h, func(int) int32 { return r.Int32N(int32(w * h)) })
	for range 12 {
		actions = append(actions, randomAction(r, slices.Collect(slices.Chunk(all, length)), picks, w, h))
	}
	return actions, all, picks
}

// TestRandomBatches runs programs with no batch and in batches. Both must give the bits of plain loops,
// and then, with a bad index, the same error and the same results in the same places.
func TestRandomBatches(t *testing.T) {
	NeedKernels(t)
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for seed := range *batchPrograms {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				plain, want, _ := randomProgram(seed)
				for _, a := range plain {
					a.loop()
				}
				actions, all, picks := randomProgram(seed)
				launches := func() (err error) {
					for _, a := range actions {
						err = cmp.Or(err, a.launch(q))
					}
					return err
				}
				table := Hold(t, picks)
				inBatches(t, q, all, launches)
				Equal(t, all, want)

				Must(t, table.Update(func() { picks[len(picks)/2] = -5 }))
				alone := outcome(t, q, all, launches)
				Equal(t, outcome(t, q, all, func() error { return q.Batch(launches) }), alone)
			})
		}
	})
}

// outcome describes the error of some launches and what they leave in each part of data, which it then restores.
func outcome(t *testing.T, q *sickle.Queue, data []int32, launches func() error) (texts []string) {
	initial, b := slices.Clone(data), Hold(t, data)
	texts = append(texts, fmt.Sprint(cmp.Or(launches(), q.Wait())))
	for part := range slices.Chunk(data, max(1, len(data)/60)) {
		text := "marked"
		b.View(func() { text = fmt.Sprint(part) }, part)
		texts = append(texts, text)
	}
	Must(t, b.Discard())
	copy(data, initial)
	return texts
}
