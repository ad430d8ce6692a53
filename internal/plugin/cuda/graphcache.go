package cuda

import (
	"github.com/sickle/sickle/internal/plugin"
)

// graphCache holds a stream's graphs, by their kernels. Making a node costs about
// two launches, so a sequence gets a graph only once it has shown that it repeats.
type graphCache struct {
	byKey     map[uint64]*graph
	nodes     int
	sightings map[uint64]int // of sequences that have none
	overflown bool
}

const (
	maxNodes     = 16 << 10
	maxSightings = 4 << 10
)

func keyOf(steps []plugin.Step) (key uint64) {
	for i := range steps {
		key = (key ^ key>>29 ^ uint64(steps[i].Kernel.(*kernel).entry.handle)) * 0x9e3779b97f4a7c15
	}
	return key
}

// runs tells a sequence from another with the same key.
func (g *graph) runs(steps []plugin.Step) bool {
	for i := range min(len(steps), len(g.nodes)) {
		if steps[i].Kernel.(*kernel) != g.nodes[i].kernel {
			return false
		}
	}
	return len(steps) == len(g.nodes)
}

// isDue counts a sequence that has no graph, and reports whether it should now get one.
func (c *graphCache) isDue(key uint64) bool {
	if c.sightings == nil || len(c.sightings) == maxSightings {
		c.sightings = map[uint64]int{}
	}
	needed := 2
	if c.overflown { // then graphs may be dropped before they have paid
		needed = 16
	}
	c.sightings[key]++
	if c.sightings[key] < needed {
		return false
	}
	delete(c.sightings, key)
	return true
}

// makeRoom drops graphs at random, since a long cycle of sequences would defeat an order of use.
func (c *graphCache) makeRoom(nodes int, destroy func(*graph)) {
	for key := range c.byKey {
		if c.nodes+nodes <= maxNodes {
			return
		}
		c.overflown = true
		c.remove(key, destroy)
	}
}

func (c *graphCache) add(key uint64, g *graph) {
	if c.byKey == nil {
		c.byKey = map[uint64]*graph{}
	}
	c.byKey[key] = g
	c.nodes += len(g.nodes)
}

func (c *graphCache) remove(key uint64, destroy func(*graph)) {
	c.nodes -= len(c.byKey[key].nodes)
	destroy(c.byKey[key])
	delete(c.byKey, key)
}
