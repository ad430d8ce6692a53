package plan

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
)

// tiles are few, since each is a variant to compile.
var tiles = []contraction.Tiles{
	{Threads: [2]int{16, 16}, Items: [2]int{8, 8}, Depth: 8},
	{Threads: [2]int{16, 8}, Items: [2]int{8, 8}, Depth: 8},
	{Threads: [2]int{8, 16}, Items: [2]int{8, 8}, Depth: 8},
	{Threads: [2]int{8, 8}, Items: [2]int{8, 8}, Depth: 8},
	{Threads: [2]int{16, 8}, Items: [2]int{4, 8}, Depth: 16},
	{Threads: [2]int{16, 16}, Items: [2]int{4, 4}, Depth: 16},
	{Threads: [2]int{16, 8}, Items: [2]int{4, 4}, Depth: 16},
	{Threads: [2]int{8, 16}, Items: [2]int{4, 4}, Depth: 16},
	{Threads: [2]int{8, 16}, Items: [2]int{4, 2}, Depth: 32},
	{Threads: [2]int{16, 16}, Items: [2]int{2, 2}, Depth: 32},
	{Threads: [2]int{16, 4}, Items: [2]int{2, 2}, Depth: 32},
	{Threads: [2]int{4, 16}, Items: [2]int{2, 2}, Depth: 32},
	{Threads: [2]int{16, 16}, Items: [2]int{1, 1}, Depth: 64},
}

func (p *Planner) chooseContraction(l *loop, count [3]int, turns float64, reassociate bool) pass.Schedule {
	const (
		fewestTurns = 33 // fewer become constants, and are unrolled
		narrowest   = 4
	)
	if turns < fewestTurns || min(count[0], count[1]) < narrowest || max(count[0], count[1], count[2]) > bounds.MaxIndex {
		return nil
	} else if p.target.Lanes {
		return p.chooseBlocks(l, count)
	}
	ordinary := p.chooseTiles(l, count)
	if tiles, ok := ordinary.(contraction.Tiles); ok {
		return p.chooseMatrix(l, count, turns, reassociate, tiles)
	}
	return ordinary
}

// chooseTiles takes the tile with which the busiest compute unit is done soonest.
func (p *Planner) chooseTiles(l *loop, count [3]int) pass.Schedule {
	const mostWords = 128 // of a thread's state
	var best *contraction.Tiles
	least := math.Inf(1)
	for i, s := range tiles {
		fits := s.Threads[0]*s.Threads[1] <= p.target.MaxGroupSize && s.Items[0]*s.Items[1]*l.state <= mostWords
		if cycles := p.cyclesPerTurn(s, l, count); fits && cycles < least {
			best, least = &tiles[i], cycles
		}
	}
	if best == nil {
		return nil
	}
	return *best
}

// cyclesPerTurn models a compute unit that issues for 128 threads a cycle. Its weights were fitted on an H100.
func (p *Planner) cyclesPerTurn(s contraction.Tiles, l *loop, count [3]int) float64 {
	const loadLatency, readCost = 600, 7
	threads, items := float64(s.Threads[0]*s.Threads[1]), float64(s.Items[0]*s.Items[1])
	width, height := float64(s.Threads[0]*s.Items[0]), float64(s.Threads[1]*s.Items[1])
	all := math.Ceil(float64(count[0])/width) * math.Ceil(float64(count[1])/height) * float64(count[2])
	groups, resident := math.Ceil(all/float64(p.units())), float64(s.Resident(l.state, &p.target.Costs))

	reads := math.Ceil(float64(s.Items[0])/4) + math.Ceil(float64(s.Items[1])/4)
	own := items*float64(max(1, l.state)) + readCost*reads + max(8, 0.4*float64(l.cost))*(width+height)/threads
	alone := own*max(1, threads/128) + loadLatency/float64(s.Depth)/2
	return max(groups*own*threads/128, math.Ceil(groups/resident)*alone)
}

// units is how many compute units the device has, if each holds as many threads as a large GPU's.
func (p *Planner) units() int { return max(1, p.target.ResidentItems/2048) }

func powerOfTwoAbove(x float64) int {
	return 1 << bits.Len64(uint64(min(max(1, math.Ceil(x)), 1<<30))-1)
}
