package main

import (
	"cmp"
	"fmt"
	"strings"
)

// chain is how many launches a batch of small ones has.
const chain = 1000

// batches times launches that each need all of the last one's results, and so cannot be fused.
func (b *bench) batches() {
	all := make([]float32, 2*chain*items)
	defer hold(all).Discard()
	x, y, a := all[:len(all)/2], all[len(all)/2:], float32(0.5)
	step := func(n int) error {
		x, y = y, x
		return b.q.For(n, func(i int) { y[i] += a * x[n-1-i] })
	}
	row := func(title, twin string, launch func(k int) error) {
		b.measureParts(title, twin, max(1, b.launches/chain), chain, func() {
			check(b.q.Batch(func() (err error) {
				for k := range chain {
					err = cmp.Or(err, launch(k))
				}
				return err
			}))
		})
	}
	row("launch in a batch that repeats", "graph", func(int) error { return step(items) })
	row("the same, with new arguments each", "updated", func(int) error {
		a = -a + 1.0/1024
		return step(items)
	})
	launches := 0
	row("the same, with a range that grows", "resized", func(int) error {
		launches++
		return step(1 + launches%16383)
	})
	row("the same, of launches that fuse", "graph", func(int) error {
		return b.q.For(items, func(i int) { y[i] += a * x[i] })
	})
}

func (b *bench) fusion() {
	n := b.bytes / 16
	x, y, z := make([]float32, n), make([]float32, n), make([]float32, n)
	defer hold(x, y, z).Discard()
	five := func() error {
		return cmp.Or(
			b.q.For(n, func(i int) { z[i] = x[i] * y[i] }),
			b.q.For(n, func(i int) { z[i] += 2 }),
			b.q.For(n, func(i int) { z[i] = max(z[i], x[i]) }),
			b.q.For(n, func(i int) { z[i] *= y[i] }),
			b.q.For(n, func(i int) { z[i] -= x[i] }))
	}
	size := fmt.Sprintf(" over %d Mi floats", n>>20)
	b.measure("five launches"+size, "five", 20, func() { check(five()) })
	b.measure("the same in a batch", "five", 20, func() { check(b.q.Batch(five)) })
	b.measure("the same as one kernel", "five", 20, func() {
		check(b.q.For(n, func(i int) { z[i] = float32(max(float32(x[i]*y[i])+2, x[i])*y[i]) - x[i] }))
	})
}

// tables times launches that capture many pointers.
func (b *bench) tables() {
	rows := make([][]float32, 50_000)
	for i := range rows {
		rows[i] = make([]float32, 8)
	}
	defer hold(rows).Discard()
	b.measure("launch over 50,000 rows in a buffer", "", 20, func() {
		check(b.q.For(len(rows), func(i int) { rows[i][0]++ }))
	})
	words, firsts := strings.Fields(strings.Repeat("a bb ", 1_000_000)), make([]byte, 10)
	b.measure("10 items with 2,000,000 strings", "", 1, func() {
		check(b.q.For(len(firsts), func(i int) { firsts[i] = words[1000*i][0] }))
	})
}
