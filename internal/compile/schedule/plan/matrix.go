package plan

import (
	"math"

	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/contraction"
	"github.com/sickle/sickle/internal/ir"
)

var matrices = []contraction.Matrix{
	{SubGroups: [2]int{1, 8}, Items: [2]int{256, 16}, Stages: 4, Panels: true},
	{SubGroups: [2]int{1, 8}, Items: [2]int{128, 16}, Stages: 3, Panels: true},
	{SubGroups: [2]int{1, 4}, Items: [2]int{128, 16}, Stages: 4, Panels: true},
	{SubGroups: [2]int{1, 4}, Items: [2]int{64, 16}, Stages: 4, Panels: true},
	{SubGroups: [2]int{2, 2}, Items: [2]int{64, 64}, Stages: 3},
	{SubGroups: [2]int{2, 2}, Items: [2]int{32, 64}, Stages: 3},
	{SubGroups: [2]int{2, 2}, Items: [2]int{32, 32}, Stages: 4},
	{SubGroups: [2]int{2, 2}, Items: [2]int{16, 16}, Stages: 4},
	{SubGroups: [2]int{2, 1}, Items: [2]int{16, 16}, Stages: 6},
}

// chooseMatrix returns the schedule for the matrix units that is done soonest, if they can add the loop's sums.
func (p *Planner) chooseMatrix(l *loop, count [3]int, turns float64, reassociate bool, ordinary contraction.Tiles) pass.Schedule {
	const mostWords = 128 // of a thread's sums
	var element ir.Element
	for _, next := range l.sums {
		var ok bool
		if element, ok = contraction.MatrixElement(next, p.target, reassociate); !ok {
			return ordinary
		}
	}
	words := len(l.sums) * int(element.Sum().Size()/4)
	best, least := pass.Schedule(ordinary), math.Inf(1)
	for _, s := range matrices {
		fits := words > 0 && s.Items[0]*s.Items[1]/32*words <= mostWords && !(s.Panels && element == ir.ElementF64)
		if cycles := p.matrixCycles(s, element, len(l.sums), count, turns); fits && s.Suits(p.target) && cycles < least {
			s.Otherwise = ordinary
			best, least = s, cycles
		}
	}
	return best
}

// matrixCycles models the busiest compute unit. Its weights were fitted on an H200.
func (p *Planner) matrixCycles(s contraction.Matrix, element ir.Element, sums int, count [3]int, turns float64) float64 {
	const bytesPerCycle, loadLatency = 40, 900
	width, height := float64(s.SubGroups[0]*s.Items[0]), float64(s.SubGroups[1]*s.Items[1])
	all := math.Ceil(float64(count[0])/width) * math.Ceil(float64(count[1])/height) * float64(count[2])
	groups := math.Ceil(all / float64(p.units()))
	resident := math.Floor(float64(p.target.LocalBytes) / ((width + height) * ir.LineBytes * float64(s.Stages)))

	itemsPerCycle := 19.0 // that a stage's turns are added to
	if element == ir.ElementF64 {
		itemsPerCycle = 7
	} else if s.Panels {
		itemsPerCycle = 28
	}
	multiplying, loading := width*height*float64(sums)/itemsPerCycle, (width+height)*ir.LineBytes/bytesPerCycle
	stage := max(multiplying, loading) + min(multiplying, loading)/8
	stages := math.Ceil(turns * float64(element.Cell().Size()) / ir.LineBytes)
	alone := stages*max(stage, loadLatency/float64(s.Stages-1)) + 2*loadLatency + width*height/8
	return max(groups*(stages*stage+width*height/8), math.Ceil(groups/max(1, resident))*alone)
}
