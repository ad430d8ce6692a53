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
	params    []int64
	crowded   uint64
	stoppable bool
	variant   *variant
}

func (r *recent) find(call *Call) *variant {
	for i := range r.choices {
		if c := &r.choices[i]; c.crowded == call.crowded && c.stoppable == call.Stoppable && slices.Equal(c.params, call.params) {
			return c.variant
		}
	}
	return nil
}

func (r *recent) add(call *Call) {
	c := &r.choices[r.oldest]
	c.params, c.crowded, c.variant = append(c.params[:0], call.params...), call.crowded, call.variant
	c.stoppable = call.Stoppable
	r.oldest = (r.oldest + 1) % len(r.choices)
}
