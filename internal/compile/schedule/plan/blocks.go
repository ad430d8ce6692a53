package plan

import (
	"math"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
)

// blockTiles are few, since each is a variant to compile. Their heights have many divisors.
var blockTiles = [][2]int{{512, 480}, {512, 240}, {256, 240}, {256, 120}, {128, 48}, {64, 24}}

// chooseBlocks fills the vector registers with state, and takes the tile with which the last core is done soonest.
func (p *Planner) chooseBlocks(l *loop, count [3]int) pass.Schedule {
	const stateBytes = 1 << 20 // of a tile
	words, state := p.target.Costs.VectorWords, max(1, l.state)
	registers := p.target.Costs.Registers / words
	wide := min(max(1, registers/8/powerOfTwoAbove(float64(state))), powerOfTwoAbove(float64(count[0])/float64(words)))
	s := contraction.Blocks{Lanes: wide * words, Rows: 12, Depth: 256}
	least := math.Inf(1)
	for i, tile := range blockTiles {
		fits := tile[0]*tile[1]*4*state <= stateBytes || i == len(blockTiles)-1
		if time := p.tileTime(tile, count); fits && time < least {
			s.Tile, least = tile, time
		}
	}
	return s
}

// tileTime is how long a turn of the whole range takes, counted in one item's turns.
func (p *Planner) tileTime(tile [2]int, count [3]int) float64 {
	const packing = 20 // a term, mostly in waiting for memory
	across, down := math.Ceil(float64(count[0])/float64(tile[0])), math.Ceil(float64(count[1])/float64(tile[1]))
	columns, rows, cores := float64(count[0]), float64(count[1]), float64(max(1, p.target.Cores))
	all := float64(count[2]) * (columns*rows + packing*(columns*down+rows*across))
	width, height := min(columns, float64(tile[0])), min(rows, float64(tile[1]))
	last := width*height + packing*(width+height) // for which the other cores may wait
	return (all + last*(cores-1)) / cores
}
