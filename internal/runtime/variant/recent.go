package variant

import "slices"

// recent remembers the variants of a kernel's last few launches. A loop mostly
// repeats its launches, or alternates between two sets of slices, and then
// needs no proof again.
type recent struct {
	choices [2]choice
	oldest  int
}

// choice holds all that picking a variant depends on.
type choice struct {
	options
	params   []int64
	mayAlias uint64
	variant  *variant
}

func (r *recent) find(p *Prepared) *variant {
	for i := range r.choices {
		if c := &r.choices[i]; c.options == p.options && c.mayAlias == p.mayAlias && slices.Equal(c.params, p.params) {
			return c.variant
		}
	}
	return nil
}

func (r *recent) add(p *Prepared, v *variant) {
	c := &r.choices[r.oldest]
	*c = choice{p.options, append(c.params[:0], p.params...), p.mayAlias, v}
	r.oldest = (r.oldest + 1) % len(r.choices)
}
