package plan

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/schedule/team"
	"github.com/sickle/sickle/internal/ir"
)

// chooseTeams gives an item enough threads to keep the device's memory busy, and each thread enough turns to be worth it.
// Its sizes come from measurements on an H200.
func (p *Planner) chooseTeams(l *loop, count [3]int, params []int64, reassociate bool) (s team.Schedule, ok bool) {
	const fewestTurns = 64
	t, items := p.target, float64(count[0])*float64(count[1])*float64(count[2])
	turns, all := l.turns(params, count)
	// wanted is the members that would fill a quarter of the device.
	wanted := powerOfTwoAbove(float64(t.ResidentItems) / 4 / items * 0.9)
	chained := slices.ContainsFunc(p.loops, func(l loop) bool { return l.chains(reassociate) })
	switch {
	case t.Lanes:
		return p.chooseLanes(count, params, reassociate)
	case turns >= math.MaxInt32:
		return s, false
	case p.jams && len(l.trips) > 1 && wanted <= 2:
		return s, false
	case l.inner != nil && l.inner.isLong(params, count):
		return p.nestedTeams(l.inner, count, params, wanted)
	case l.isUneven(params, count):
		// A large group keeps what short rows gather in one cache.
		s = team.Schedule{Layout: team.OnDemand, Members: t.SubGroupSize, Turns: 8, Alone: 48, InSubGroup: 2048}
		if chained {
			s.Turns, s.Scouts = 4, true
		}
		s.Teams = min(512, t.MaxGroupSize) / t.SubGroupSize
		return s, t.SubGroupSize >= 16 && l.alongTurns > l.alongItems
	case turns < fewestTurns && all < 16*fewestTurns:
		return s, false
	case l.alongItems > l.alongTurns && count[0] >= 8:
		s = team.Schedule{Layout: team.Across, Turns: 16}
		s.Teams = min(32, max(8, powerOfTwoAbove(items/float64(2*p.units()))))
		s.Members = min(2*wanted, powerOfTwoAbove(all/16), min(256, t.MaxGroupSize)/s.Teams)
		if !chained {
			s.Members = min(2*wanted, powerOfTwoAbove(all/8), min(512, t.MaxGroupSize)/s.Teams)
		} else if items <= float64(8*p.units()) && !l.Has(loadsPointer) { // two loads in a row would keep adders waiting
			s = p.withAdders(s)
		}
		return s, s.Members >= 4
	}
	if l.alongTurns > 0 {
		wanted = max(wanted, 8) // so that a team loads whole lines
	}
	most := min(powerOfTwoAbove(min(turns, all/8)), t.MaxGroupSize, 512)
	if chained {
		s = p.chainedTeams(count, turns, wanted, most)
	} else {
		s = p.freeTeams(l, count, turns, wanted, most)
	}
	s.Turns = min(16, powerOfTwoAbove(turns/float64(s.Members)))
	return s, s.Members >= 4 && wanted >= 4
}

func loadsPointer(v *ir.Value) bool { return v.Op == ir.OpLoad && v.Type == ir.Ptr }

// nestedTeams is for a loop inside others, where a team must meet alone: it is a group, or a whole sub-group.
func (p *Planner) nestedTeams(l *loop, count [3]int, params []int64, wanted int) (s team.Schedule, ok bool) {
	const groupSize = 128
	turns, _ := l.turns(params, count)
	lanes := p.target.SubGroupSize
	s = team.Schedule{Members: max(32, lanes, min(wanted, powerOfTwoAbove(turns/8), p.target.MaxGroupSize, 512)), Teams: 1}
	if s.Members == lanes {
		s.Layout, s.Teams = team.Within, min(groupSize, p.target.MaxGroupSize)/lanes
	}
	s.Turns = min(16, powerOfTwoAbove(turns/float64(s.Members)))
	return s, l.alongTurns > l.alongItems || wanted >= 32
}

func (l *loop) isLong(params []int64, count [3]int) bool {
	turns, _ := l.turns(params, count)
	return turns > team.ShortLoop
}

// chainedTeams puts several teams in a group where there are items enough, since one sub-group takes all their chains.
func (p *Planner) chainedTeams(count [3]int, turns float64, wanted, most int) team.Schedule {
	const groupSize = 256
	perUnit := count[0] * count[1] * count[2] / p.units()
	s := team.Schedule{Teams: min(powerOfTwoAbove(float64(perUnit)*0.7), 16)}
	s.Members = min(wanted, groupSize/s.Teams)
	if len(p.loops) > 1 { // so few rows are in hand that each is still in the cache for the next loop
		s.Members = max(s.Members, 32, min(64, powerOfTwoAbove(turns/64)))
	}
	if s.Teams <= 2 {
		s.Members, s.Teams = wanted, 1
	}
	s.Members = min(s.Members, most)
	s.Teams = max(min(s.Teams, min(groupSize, p.target.MaxGroupSize)/s.Members), p.target.SubGroupSize/s.Members, 1)
	if perUnit <= 2*s.Teams { // the launch waits for its chains, which can spend registers on reading terms early
		s.Resident = 2
	}
	// Members would otherwise start on costly terms only once the chain has taken the last.
	const costlyTerm = 24
	costly := slices.ContainsFunc(p.loops, func(l loop) bool { return (l.adds || l.ordered) && l.cost >= costlyTerm })
	if s.Resident > 0 || costly {
		return p.withAdders(s)
	}
	return s
}

// withAdders adds them if the device has room.
func (p *Planner) withAdders(s team.Schedule) team.Schedule {
	with := s
	with.Adders = true
	if p.target.SubGroupSize >= 16 && with.Suits(p.target) {
		return with
	}
	return s
}

// freeTeams is for loops whose turns may be taken in any order.
func (p *Planner) freeTeams(l *loop, count [3]int, turns float64, wanted, most int) team.Schedule {
	const groupSize = 128
	if l.alongTurns > 0 && len(p.loops) > 1 { // a row then stays in the cache for the next loop
		wanted = max(wanted, powerOfTwoAbove(turns/16))
	} else if l.alongTurns > 0 {
		wanted = max(wanted, min(32, powerOfTwoAbove(turns/32)))
	}
	s, lanes := team.Schedule{Members: min(wanted, most), Teams: 1}, p.target.SubGroupSize
	if s.Members <= lanes {
		s.Layout = team.Within
		s.Teams = min(groupSize/s.Members, max(lanes/s.Members, powerOfTwoAbove(float64(count[0]*count[1]*count[2]))))
	} else {
		s.Teams = max(1, 32/s.Members) // a device with no sub-groups
	}
	return s
}

// teamCycles models a turn of all the items on a compute unit, for comparing with tiles. Teams share no loads.
func (p *Planner) teamCycles(s team.Schedule, l *loop, count [3]int, reassociate bool) float64 {
	const bytesPerCycle, chainCycles, wordsPerSector = 40, 8, 8
	bytes := l.alongTurns + l.alongItems + l.shared
	if s.Layout != team.Across {
		bytes += (l.alongItems + l.scattered) * (wordsPerSector - 1)
	}
	items := math.Ceil(float64(count[0]) * float64(count[1]) * float64(count[2]) / float64(p.units()))
	cycles := items * max(float64(bytes)/bytesPerCycle, float64(l.cost)/128)
	if l.chains(reassociate) {
		return max(cycles, chainCycles)
	}
	return cycles
}
