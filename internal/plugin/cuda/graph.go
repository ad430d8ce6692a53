package cuda

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
)

// graph is a chain of kernels that the driver launches as one, and what each was last launched with.
type graph struct {
	template, exec uintptr // the nodes belong to the template
	nodes          []node
}

type node struct {
	handle     uintptr
	kernel     *kernel
	groups     [3]int
	localBytes int
	args       []uint64
}

// grid is how CUlaunchConfig and CUDA_KERNEL_NODE_PARAMS both describe one.
type grid struct {
	groups, size [3]uint32
	localBytes   uint32
}

func gridOf(groups, size [3]int, localBytes int) (g grid) {
	for d := range 3 {
		g.groups[d], g.size[d] = uint32(groups[d]), uint32(size[d])
	}
	g.localBytes = uint32(localBytes)
	return g
}

// nodeParams is CUDA_KERNEL_NODE_PARAMS_v2.
type nodeParams struct {
	function uintptr
	grid
	args                   *unsafe.Pointer
	extra, kernel, context uintptr
}

// edgeData is CUgraphEdgeData.
type edgeData struct {
	fromPort, toPort, kind uint8
	_                      [5]uint8
}

// newGraph chains the steps. The thread has the device's context.
func (s *stream) newGraph(steps []plugin.Step) (g *graph, err error) {
	g = &graph{nodes: make([]node, len(steps))}
	if err := call(cu.graphCreate, uintptr(unsafe.Pointer(&g.template)), 0); err != nil {
		return nil, err
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		err = s.addNode(g, i, &steps[i])
	}
	if err == nil {
		err = call(cu.graphInstantiate, uintptr(unsafe.Pointer(&g.exec)), g.template, 0)
	}
	if err != nil {
		s.device.destroy(g)
		return nil, err
	}
	return g, nil
}

func (s *stream) addNode(g *graph, i int, step *plugin.Step) error {
	n, before := &g.nodes[i], &g.nodes[max(i-1, 0)]
	n.kernel, n.groups = step.Kernel.(*kernel), step.Groups
	if err := s.describe(n, step); err != nil {
		return err
	}
	overlaps, predecessors := i > 0 && n.kernel.overlaps && cu.hasEdgeData, min(i, 1)
	if overlaps {
		predecessors = 0
	}
	err := call(cu.graphAddKernel, uintptr(unsafe.Pointer(&n.handle)), g.template,
		uintptr(unsafe.Pointer(&before.handle)), uintptr(predecessors), uintptr(unsafe.Pointer(&s.node)))
	if err != nil || !overlaps {
		return err
	}
	edge := &edgeData{fromPort: portProgrammatic, kind: dependencyProgrammatic}
	return call(cu.graphAddEdges, g.template, uintptr(unsafe.Pointer(&before.handle)),
		uintptr(unsafe.Pointer(&n.handle)), uintptr(unsafe.Pointer(edge)), 1)
}

// describe gives a node a step's arguments, and fills s.node from it.
func (s *stream) describe(n *node, step *plugin.Step) error {
	n.localBytes, n.args = step.LocalBytes, append(n.args[:0], step.Args...)
	s.node = nodeParams{function: n.kernel.entry.handle, grid: gridOf(n.groups, n.kernel.sig.GroupSize, n.localBytes)}
	s.node.args = s.pointTo(n.args)
	return n.kernel.entry.allow(n.localBytes)
}

// replay updates the nodes that differ from the steps, and launches the graph.
// Launches of it that are in flight keep what they had. The thread has the device's context.
func (s *stream) replay(g *graph, steps []plugin.Step) error {
	for i := range steps {
		n, step := &g.nodes[i], &steps[i]
		groups := groupsFor(n.groups, &step.Launch)
		if groups == n.groups && step.LocalBytes == n.localBytes && slices.Equal(step.Args, n.args) {
			continue
		}
		n.groups = groups
		if err := s.describe(n, step); err != nil {
			return err
		}
		result := cu.graphSetKernel.Quick(g.exec, n.handle, uintptr(unsafe.Pointer(&s.node)))
		if err := check(cu.graphSetKernel, result); err != nil {
			return err
		}
	}
	return check(cu.graphLaunch, cu.graphLaunch.Quick(g.exec, s.handle))
}

// groupsFor is the grid to give a node that has one. Changing that takes the driver six times as
// long as changing arguments, so a range that drifts, as a wavefront's does, gets some idle groups.
func groupsFor(has [3]int, l *plugin.Launch) [3]int {
	const mostIdle, headroom = 256, 64
	wants := l.Groups
	if has == wants || l.SlackDims == 0 || max(wants[0], has[0]) > 1<<20 {
		return wants
	}
	covers := true
	for d := range 3 {
		covers = covers && (has[d] == wants[d] || has[d] > wants[d] && d < l.SlackDims)
	}
	rows := wants[1] * wants[2]
	switch {
	case covers && has[0]*has[1]*has[2]-wants[0]*rows <= mostIdle:
		return has
	case wants[0] > has[0]:
		wants[0] += min(wants[0], headroom/rows)
	}
	return wants
}

// destroy lets launches in flight finish. It fails only on a lost device.
func (d *device) destroy(g *graph) {
	if g.exec != 0 {
		_ = d.quick(cu.graphExecDestroy, g.exec)
	}
	_ = d.quick(cu.graphDestroy, g.template)
}

// LaunchAll implements [plugin.Sequencer]. If anything about a graph fails, the
// steps are launched one by one, which tells the step that an error belongs to.
func (s *stream) LaunchAll(steps []plugin.Step) (int, error) {
	if len(steps) > 1 && cu.hasGraphs && s.launchGraph(steps) {
		return len(steps), nil
	}
	return plugin.LaunchEach(s, steps)
}

func (s *stream) launchGraph(steps []plugin.Step) bool {
	key := keyOf(steps)
	g := s.graphs.byKey[key]
	isUsable := g != nil && g.runs(steps) || g == nil && s.graphs.isDue(key)
	if !isUsable || s.device.enter() != nil {
		return false
	}
	defer runtime.UnlockOSThread()
	var err error
	if g == nil {
		s.graphs.makeRoom(len(steps), s.device.destroy)
		if g, err = s.newGraph(steps); err != nil {
			return false
		}
		s.graphs.add(key, g)
	}
	if err = s.replay(g, steps); err != nil {
		s.graphs.remove(key, s.device.destroy)
	}
	return err == nil
}
