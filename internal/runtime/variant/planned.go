package variant

import (
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/compile/schedule/plan"
)

// planned returns the variant in which threads cooperate, if the launch has a plan and that is legal.
// Otherwise it leaves p as it was, but for the reason. A refusal is kept as a variant is, and so costs one compilation.
func (k *kernel) planned(p *Prepared, name func() string) (*variant, error) {
	p.refusal = pass.Refusal{}
	if k.planner == nil {
		return nil, nil
	}
	for _, c := range k.plans.Plans(k.planner, p.report.count, p.params, p.reassociate) {
		if v, err := k.try(p, c.Plan, c.Radices, name); v != nil || err != nil {
			return v, err
		}
	}
	return nil, nil
}

func (k *kernel) try(p *Prepared, chosen plan.Plan, radices plan.Radices, name func() string) (*variant, error) {
	if chosen.Schedule == nil {
		if p.refusal = chosen.WhyNot; p.refusal.Why != "" {
			plan.Refused(&p.refusal)
		}
		return nil, nil
	}
	count, params := p.report.count, len(p.params)
	if chosen.Regrouping != (plan.Regrouping{}) {
		p.setCount(chosen.Regrouping.Count(radices))
		p.params = append(p.params, chosen.Regrouping.Params(&radices)...)
	}
	p.schedule = chosen.Schedule
	v, err := k.formOf(arrangement{Regrouping: chosen.Regrouping}).variantOf(p, name)
	if err != nil || v.refusal == nil {
		p.report.radices = radices
		return v, err
	}
	plan.Refused(v.refusal)
	p.params, p.schedule, p.refusal = p.params[:params], nil, *v.refusal
	p.setCount(count)
	return nil, nil
}

func (p *Prepared) setCount(count [3]int) {
	p.report.count = count
	for d, n := range count {
		p.params[launch.InputCount+d] = int64(n)
	}
}
