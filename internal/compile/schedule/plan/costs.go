package plan

import (
	"math"
	"math/bits"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
	"github.com/sickle/sickle/internal/compile/schedule/team"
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

func (p *Planner) chooseContraction(l *loop, count [3]int, turns float64) pass.Schedule {
	const (
		fewestTurns = 33 // fewer become constants, and are unrolled
		narrowest   = 4
	)
	if turns < fewestTurns || min(count[0], count[1]) < narrowest || max(count[0], count[1], count[2]) > bounds.MaxIndex {
		return nil
	} else if p.target.Lanes {
		return p.chooseBlocks(l, count)
	}
	return p.chooseTiles(l, count)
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

// chooseTeams gives an item enough threads to keep the device's memory busy, and each thread enough turns to be worth it.
func (p *Planner) chooseTeams(l *loop, count [3]int, params []int64, reassociate bool) (s team.Schedule, ok bool) {
	const (
		fewestTurns = 64
		groupSize   = 128
	)
	t, items := p.target, float64(count[0])*float64(count[1])*float64(count[2])
	turns, all := l.turns(params, count)
	chained := l.chained && !reassociate
	wanted := powerOfTwoAbove(float64(t.ResidentItems) / 4 / items * 0.9)
	s.Turns = 16
	switch {
	case t.Lanes || turns >= math.MaxInt32:
		return s, false
	case l.isUneven(params, count):
		s.Layout, s.Members, s.Teams, s.Turns, s.Alone = team.OnDemand, t.SubGroupSize, groupSize/t.SubGroupSize, 8, 48
		return s, t.SubGroupSize >= 16 && l.alongTurns > l.alongItems
	case turns < fewestTurns && all < 16*fewestTurns:
		return s, false
	case l.alongItems > l.alongTurns && count[0] >= 8:
		s.Layout, s.Teams = team.Across, min(32, max(8, powerOfTwoAbove(items/float64(4*p.units()))))
		s.Members = min(2*wanted, powerOfTwoAbove(all/32), 512/s.Teams, t.MaxGroupSize/s.Teams)
		return s, s.Members >= 4
	}
	if l.alongTurns > 0 {
		wanted = max(wanted, 8) // so that a team loads whole lines
		if len(p.loops) > 1 {   // and a row is still in the cache for the next loop
			wanted = max(wanted, powerOfTwoAbove(turns/32))
		} else if !chained {
			wanted = max(wanted, min(32, powerOfTwoAbove(turns/32)))
		}
	}
	s.Members = min(wanted, powerOfTwoAbove(min(turns, all/8)), t.MaxGroupSize, 512)
	if s.Members > t.SubGroupSize {
		s.Teams = 1
		return s, s.Members >= 32
	}
	s.Layout = team.Within
	s.Teams = min(groupSize/s.Members, max(t.SubGroupSize/s.Members, powerOfTwoAbove(float64(count[0]))))
	s.Turns = min(s.Turns, powerOfTwoAbove(turns/float64(s.Members)))
	return s, s.Members >= 4
}
