// Package kernels is the source of the containers beside it, which version 1 of
// emit wrote.
package kernels

import "github.com/sickle/sickle"

var Bias int32

type Grid struct {
	Width int
	Cells []int32
}

func Fill(q *sickle.Queue, g *Grid, height, divisor int) error {
	return q.For2(g.Width, height, func(x, y int) {
		g.Cells[y*g.Width+x] = int32((x+y)/divisor) + int32("sickle"[x%6]) + Bias
	})
}

func Reverse(q *sickle.Queue, s []float32, scale float32, local sickle.Local[float32]) error {
	return q.ForGroups(sickle.Size(len(s)/8), sickle.Size(8), func(it sickle.Item) {
		tile, x := local.Slice(it), it.Local().X
		tile[x] = scale * s[it.Global().X]
		it.Barrier()
		s[it.Global().X] = tile[it.GroupSize().X-1-x]
	})
}
