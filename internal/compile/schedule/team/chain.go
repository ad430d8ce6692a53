package team

import (
	"slices"

	"github.com/sickle/sickle/internal/compile/schedule/thread"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/nest"
)

// A chain is the variables of a loop that one thread must compute turn by turn, from terms in local memory.
// If a group's teams meet at one barrier, its first threads take a chain each, in one sub-group: reading
// local memory takes as long for one lane as for several.
type chain struct {
	*kernel
	*split
	item   *nest.Instance // that the thread serves, with all that the chain needs of it
	served *ir.Value      // that team's scratch memory
	takes  *ir.Value      // the thread has a chain to take
	// trips is that chain's length. The teams that meet at a barrier take as many chunks as the longest.
	trips, longest *ir.Value
	state          []*ir.Value
	// buffer is 0 or 1, and tells where the terms that are staged next will go. It is nil if there is only one place.
	buffer *ir.Value
}

// startChain hands the chain of a loop with that many turns to the thread that will take it.
func (k *kernel) startChain(s *split, in *nest.Instance, trips *ir.Value) *chain {
	c := &chain{kernel: k, split: s, item: in, served: k.scratch, takes: k.leader, trips: trips, longest: trips}
	if s.chain != nil && k.handsOver() {
		values := append([]*ir.Value{trips}, in.OfEach(s.given)...)
		k.publish(k.leader, k.scratch, values)
		c.item, c.served = in.Inner(), k.scratchOf(k.With(ir.OpAnd, k.Thread, k.Teams-1))
		values = k.fetch(c.served, values)
		c.takes, c.trips, c.item.Active = k.With(ir.OpLtU, k.Thread, k.Teams), values[0], nil
		if k.Adders {
			c.takes = k.And(c.takes, k.Not(k.inTeam))
		}
		for i, v := range s.given {
			c.item.Set(v, values[1+i])
		}
		c.longest = c.findLongest()
		if c.outputs != nil || k.Adders { // or else the team meets before it first stages anything
			k.meet()
		}
	}
	for _, x := range s.chain {
		c.state = append(c.state, c.item.Of(x.Initial))
	}
	return c
}

// findLongest compares the trip counts that the teams have published, of which each lane has read one.
func (c *chain) findLongest() *ir.Value {
	longest, lanes := c.trips, min(c.Teams, c.u.Target.SubGroupSize)
	for first := lanes; first < c.Teams; first += lanes {
		other := c.scratchOf(c.With(ir.OpAnd, c.With(ir.OpXor, c.Thread, first), c.Teams-1))
		longest = c.Op(ir.OpMaxU, longest, c.LoadLocal(other, longest.Type))
	}
	for distance := 1; distance < lanes; distance *= 2 {
		longest = c.Op(ir.OpMaxU, longest, c.Shuffle(c.With(ir.OpXor, c.Lane(), distance), longest)[0])
	}
	return longest
}

// broadcast gives every member the final state.
func (c *chain) broadcast() []*ir.Value {
	if c.Layout == Lanes {
		return c.state
	} else if c.inSubGroup() {
		return c.Shuffle(c.With(ir.OpAnd, c.Lane(), -c.Members), c.state...)
	}
	c.publish(c.takes, c.served, c.state)
	defer c.meet()
	return c.fetch(c.scratch, c.state)
}

// rowBytes is the local memory for the values of a chunk.
func (k *kernel) rowBytes(s *split, values []*ir.Value) (bytes int64) {
	for _, v := range values {
		bytes += max(int64(k.Members*s.turns)*thread.LocalCell(v.Type).Size(), thread.VectorBytes)
	}
	return bytes
}

// overlaps reports whether a loop's terms are staged in two buffers in turn, so that its chain need never wait.
func (k *kernel) overlaps(s *split) bool { return k.Adders && s.chain != nil && s.outputs == nil }

func (k *kernel) stagedBytes(s *split, values []*ir.Value) int64 {
	if k.overlaps(s) {
		return 2 * k.rowBytes(s, values)
	}
	return k.rowBytes(s, values)
}

// scratchBytes is the local memory that a team needs for a loop. It is an odd
// number of vectors, so that threads which serve different teams read different banks.
func (k *kernel) scratchBytes(s *split) int64 {
	words := max(len(s.chain), 1+len(s.given))
	for _, r := range s.reductions {
		words = max(words, (len(r.vars)+1)*k.subGroupsOfTeam())
	}
	bytes := max(k.stagedBytes(s, s.own), int64(words*wordBytes))
	return (bytes+thread.VectorBytes-1)&^(thread.VectorBytes-1) | thread.VectorBytes
}

// address is where a term or an output is kept, for a place in the chunk.
func (c *chain) address(scratch, v, place *ir.Value) *ir.Value {
	rows, values := scratch, c.own
	if slices.Contains(c.common, v) {
		rows, values = c.commonScratch, c.common
	}
	if c.buffer != nil {
		rows = c.Index(rows, c.buffer, c.rowBytes(c.split, values))
	}
	row := c.Offset(rows, c.rowBytes(c.split, values[:slices.Index(values, v)]))
	return c.Index(row, place, thread.LocalCell(v.Type).Size())
}

// stage stores, if a condition holds, the terms of some turns: the team's own, or those that all have in common.
func (c *chain) stage(cond *ir.Value, turns []turn, common bool) {
	c.If(cond, nil, func() []*ir.Value {
		for _, v := range c.terms {
			for i := 0; i < len(turns) && slices.Contains(c.common, v) == common; i++ {
				c.StoreLocal(c.address(c.scratch, v, turns[i].place), turns[i].Of(v))
			}
		}
		return nil
	})
}

// collect loads what the chain gave in the member's turns.
func (c *chain) collect(turns []turn) {
	for _, v := range c.outputs {
		for run := range slices.Chunk(turns, c.alike) {
			outputs := c.If(run[0].Active, nil, func() (outputs []*ir.Value) {
				for _, t := range run {
					outputs = append(outputs, c.LoadLocal(c.address(c.scratch, v, t.place), v.Type))
				}
				return outputs
			})
			for i, t := range run {
				t.Set(v, outputs[i])
			}
		}
	}
}

// take runs the chain over so many staged turns, in long blocks and then in shorter ones.
func (c *chain) take(turns *ir.Value) {
	mostCode, block := 128, 64
	if c.Adders { // each block starts by waiting for local memory
		mostCode, block = 2*mostCode, 2*block
	}
	block = min(block, c.Members*c.turns)
	for block > 1 && block*c.serial.Cost() > mostCode {
		block /= 2
	}
	passed := c.Passed
	c.Passed = nil
	c.state = c.If(c.takes, c.state, func() []*ir.Value {
		done, state := c.Int(0), c.state
		for _, n := range slices.Compact([]int{block, min(block, 8), 1}) {
			end := c.With(ir.OpAnd, turns, -n)
			state = c.Count(done, end, n, state, func(place *ir.Value, state []*ir.Value) []*ir.Value {
				return c.takeBlock(place, n, state)
			})
			done = end
		}
		return state
	})
	c.Passed = passed
}

// takeBlock writes n turns of the chain. It loads first and stores last, so that both can be wide.
func (c *chain) takeBlock(place *ir.Value, n int, state []*ir.Value) []*ir.Value {
	address := func(v *ir.Value, turn int) *ir.Value { return c.address(c.served, v, c.With(ir.OpAdd, place, turn)) }
	turns := make([]*nest.Instance, n)
	for j := range turns {
		turns[j] = c.item.Inner()
		for _, v := range c.terms {
			turns[j].Set(v, c.LoadLocal(address(v, j), v.Type))
		}
	}
	for _, in := range turns {
		for i, x := range c.split.chain {
			in.Set(x.Phi, state[i])
		}
		c.Run(c.serial, in)
		state = nil
		for _, x := range c.split.chain {
			state = append(state, in.Of(x.Next))
		}
	}
	for _, v := range c.outputs {
		for j, in := range turns {
			c.StoreLocal(address(v, j), in.Of(v))
		}
	}
	return state
}
