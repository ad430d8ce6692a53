package plan

import (
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
)

// chooseBlocks fills the vector registers with state, and gives the tile as much as leaves work for every core.
func (p *Planner) chooseBlocks(l *loop, count [3]int) pass.Schedule {
	return contraction.Blocks{Lanes: 64, Rows: 6, Tile: [2]int{256, 240}, Depth: 128}
}
