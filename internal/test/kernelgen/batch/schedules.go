package batch

import (
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
	planner "github.com/sickle/sickle/internal/compile/schedule/plan"
	"github.com/sickle/sickle/internal/compile/schedule/team"
)

// Loops says which schedules a kernel's loops are written for. Its launches force one of them.
type Loops uint8

const (
	Unscheduled Loops = iota
	Contraction
	RowLoops
	ByteDots
	Fragments // of the matrix units
	Panels
)

// regroups reports whether launches have Reassociate. The sums of such kernels are exact in any order.
func (l Loops) regroups() bool { return l == Fragments || l == Panels }

// These are small, so that little data reaches all their edges.
var (
	tiles = []contraction.Tiles{
		{Threads: [2]int{8, 4}, Items: [2]int{4, 4}, Depth: 8},
		{Threads: [2]int{4, 8}, Items: [2]int{8, 2}, Depth: 4},
		{Threads: [2]int{16, 4}, Items: [2]int{2, 2}, Depth: 32},
		{Threads: [2]int{8, 8}, Items: [2]int{1, 1}, Depth: 16},
	}
	blocks = []contraction.Blocks{
		{Lanes: 32, Rows: 3, Tile: [2]int{32, 12}, Depth: 32},
		{Lanes: 16, Rows: 4, Tile: [2]int{32, 16}, Depth: 16},
		{Lanes: 16, Rows: 1, Tile: [2]int{16, 5}, Depth: 8},
	}
	lanes = []team.Schedule{
		{Layout: team.Lanes, Members: 16, Teams: 1, Turns: 4},
		{Layout: team.Lanes, Members: 32, Teams: 1, Turns: 4},
	}
	matrices = map[Loops][]contraction.Matrix{
		Fragments: {
			{SubGroups: [2]int{2, 1}, Items: [2]int{16, 16}, Stages: 2},
			{SubGroups: [2]int{1, 2}, Items: [2]int{32, 16}, Stages: 3},
		},
		Panels: {{SubGroups: [2]int{1, 4}, Items: [2]int{64, 16}, Stages: 3, Panels: true}},
	}
	teams = []team.Schedule{
		{Layout: team.Within, Members: 4, Teams: 8, Turns: 4},
		{Layout: team.Within, Members: 32, Teams: 2, Turns: 2},
		{Layout: team.Along, Members: 16, Teams: 4, Turns: 4},
		{Layout: team.Along, Members: 64, Teams: 1, Turns: 2},
		{Layout: team.Across, Members: 8, Teams: 8, Turns: 4},
		{Layout: team.OnDemand, Members: 32, Teams: 2, Turns: 4, Alone: 8},
		{Layout: team.OnDemand, Members: 32, Teams: 2, Turns: 2, Alone: 2, InSubGroup: 32},
		{Layout: team.OnDemand, Members: 32, Teams: 2, Turns: 2, Alone: 2, InSubGroup: 32, Scouts: true},
		{Layout: team.Along, Members: 16, Teams: 4, Turns: 8, Adders: true},
		{Layout: team.Along, Members: 32, Teams: 1, Turns: 2, Adders: true},
		{Layout: team.Across, Members: 8, Teams: 8, Turns: 4, Adders: true},
	}
)

func choose[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// scheduledPlans returns launches whose ranges and loops end at the edges of tiles, or just beside them.
func (k *Kernel) scheduledPlans() (plans []plan) {
	r := rand.New(rand.NewPCG(k.Seed, 2))
	schedules := []pass.Schedule{choose(r, lanes...), choose(r, teams...)}
	switch k.Loops {
	case Contraction:
		schedules = []pass.Schedule{choose(r, tiles...), choose(r, blocks...)}
	case Fragments, Panels:
		schedules = []pass.Schedule{choose(r, matrices[k.Loops]...), choose(r, tiles...), choose(r, blocks...)}
	case ByteDots:
		schedules = []pass.Schedule{lanes[0], team.Schedule{Layout: team.Within, Members: 4, Teams: 8, Turns: choose(r, 4, 16)}}
	}
	near := func(edges ...int) int {
		if len(plans) == 0 && k.Loops >= ByteDots { // bytes are loaded by the word only from rows that align
			return choose(r, edges...)
		}
		return choose(r, edges...) + choose(r, -1, 0, 0, 1, 3)
	}
	add := func(p plan) {
		p.Number, p.Schedules = len(plans), schedules
		columns, rows := near(8, 32, 64), near(4, 12, 16)
		p.Trips, p.Modulus = near(40, 48, 64), columns // a loop of up to 32 turns would be unrolled
		switch k.Loops {
		case RowLoops:
			columns, rows, p.Trips = near(2, 8, 32), choose(r, 1, 2), near(40, 64, 128, 256)
		case ByteDots:
			columns, rows, p.Trips = near(2, 8), 1, near(64, 144)
		case Fragments, Panels:
			p.Trips = near(48, 64, 144)
		}
		p.Count = sickle.Dim{X: columns, Y: rows, Z: If(k.Dims == 3, 2, 1)}
		if k.Dims == 1 {
			p.Count = sickle.Dim{X: columns * rows, Y: 1, Z: 1}
		}
		plans = append(plans, p)
	}
	add(plan{})
	add(plan{Misaligned: true})
	add(choose(r, plan{Overlapping: true}, plan{Buffered: true}, plan{Offset: sickle.Dim{X: 3}}))
	probe := newEnv(k, plans[0])
	k.bind(probe)
	for _, limit := range r.Perm(probe.limits)[:min(probe.limits, If(k.Risky, 3, 0))] {
		add(plan{Cut: limit + 1})
	}
	return plans
}

// underSchedule calls launch with the plan's schedules forced, and reports whether it had some and none was refused.
func underSchedule(p plan, launch func()) bool {
	if p.Schedules == nil {
		launch()
		return false
	}
	forced := planner.Force(p.Schedules...)
	defer forced.End()
	launch()
	return forced.Refusal() == nil
}

// Matrix returns rows of n elements that lie apart. The launch may ask for the last to be short.
func Matrix[T any](e *Env, rows, n int) [][]T {
	all := make([][]T, rows)
	for k := range all {
		all[k] = e.slice(reflect.TypeFor[[]T](), n).([]T)
	}
	all[rows-1] = all[rows-1][:n-e.cut()]
	return all
}

// Starts returns where each of n uneven rows starts, and then where the last ends.
func (e *Env) Starts(n int) []int32 {
	starts := make([]int32, n+1)
	for k := range n {
		starts[k+1] = starts[k] + int32(choose(e.shape, 0, 1, 3, 8, 9, 33, e.Trips))
	}
	return starts
}

func areScheduled(kernels []Kernel) bool {
	return slices.ContainsFunc(kernels, func(k Kernel) bool { return k.Loops != Unscheduled })
}
