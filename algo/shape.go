package algo

import (
	"cmp"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
)

// groupSize is the size of all our groups.
const groupSize = 256

// groupedLocalBytes is the most local memory that a grouped form takes.
// It leaves room for what a device of 32 KiB reserves.
const groupedLocalBytes = 32<<10 - 256

// shape is what decides the form of an algorithm. Every algorithm has a form in
// which each item takes a chunk of neighbouring elements. It suits a CPU, and
// serves wherever the others cannot.
type shape struct {
	cpu     bool
	lanes   bool // a CPU that runs neighbouring items in vector lanes
	inPlace bool // kernels use ordinary memory without a copy
	// grouped allows forms in which the items of a group work together.
	grouped bool
	// chained also allows a group to wait for those that started before it.
	chained bool
	// resident is how many groups the device runs at once.
	resident int
}

// shapeOf is a variable so that tests can try every shape on one device.
var shapeOf = func(d *runtime.Device) shape {
	info, t := d.Info(), d.Info().Target
	s := shape{cpu: info.Kind == plugin.CPU, lanes: t.Lanes, inPlace: info.InPlace}
	s.grouped = !s.cpu && t.MaxGroupSize >= groupSize && t.LocalBytes >= groupedLocalBytes
	fitsTiles := t.SubGroupSize >= 32 && t.LocalBytes >= 64<<10
	s.chained = s.grouped && fitsTiles && info.GroupsProgress && t.Atomic64
	s.resident = ceilDiv(cmp.Or(t.ResidentItems, 1<<16), groupSize)
	return s
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// A split cuts n elements into parts of one length, but for a shorter last one.
type split struct{ n, length int }

func (s split) parts() int { return ceilDiv(s.n, s.length) }

func (s split) bounds(part int) (lo, hi int) { return part * s.length, min((part+1)*s.length, s.n) }

// chunks splits n elements among items. The result never depends on the number
// of cores, so that reductions repeat.
func (s shape) chunks(n int) split {
	if !s.cpu {
		return split{n, 16}
	}
	// The longest is no power of two, or neighbouring items would fight over cache sets.
	const items, longest = 256, 4096 + 16
	return split{n, min(max(ceilDiv(n, items), 1), longest)}
}

// firstChunks is chunks for a reduction, whose n elements are in no memory. It
// bounds the number of totals, which are.
func (s shape) firstChunks(n int) split {
	const mostChunks = 1 << 17
	return split{n, max(s.chunks(n).length, ceilDiv(n, mostChunks))}
}

// few is the most elements for which one item beats another round of launches.
func (s shape) few() int {
	if s.cpu {
		return 1024
	}
	return 32
}

// A group takes its span a batch at a time, which gives each item enough loads in flight.
const (
	batchPerItem = 16
	batch        = batchPerItem * groupSize
)

// spans splits n elements among groups: several for each one that is resident,
// so that none runs long after the rest.
func (s shape) spans(n int) split {
	length := max(ceilDiv(n, 4*s.resident), 1)
	if length > batch/2 {
		return split{n, ceilDiv(length, batch) * batch}
	}
	return split{n, ceilDiv(length, groupSize) * groupSize}
}

// batches returns the whole batches of a span, by their place among all batches.
func (s split) batches(span int) (first, end int) {
	lo, hi := s.bounds(span)
	return lo / batch, min(lo/batch+(hi-lo)/batch, s.n/batch)
}

// within returns i, which is in [0, n) by construction. Saying so lets the compiler
// drop a check, and a kernel with no checks needs no code for leaving its barriers.
func within(i, n int) int { return int(min(uint(i), uint(n-1))) }

// sweep visits a group's span in no useful order. Each item takes runs of
// adjacent elements, which the compiler loads at once. adjacent divides batchPerItem.
func sweep(it sickle.Item, spans split, adjacent int, visit func(i int)) {
	lo, hi := spans.bounds(it.Group().X)
	item := it.Local().X
	for b, end := spans.batches(it.Group().X); b < end; b++ {
		for k := range batchPerItem {
			visit(b*batch + (k/adjacent*groupSize+item)*adjacent + k%adjacent)
		}
	}
	for i := max(hi-(hi-lo)%batch, 0) + item; i < hi; i += groupSize {
		visit(i)
	}
}
