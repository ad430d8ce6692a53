// Package dynamic is kernels that recurse and allocate. Their twins have an explicit stack, and a local array.
package dynamic

import "github.com/sickle/sickle/bench/work"

var Suite = &work.Suite{
	Name: "dynamic", Peer: "CUDA C++",
	Twin: work.TwinProgram{Source: "dynamic/dynamic.cu", Flag: "--extended-lambda"},
	Benchmarks: []work.Benchmark{
		{Name: "tree-search", Prepare: treeSearch},
		{Name: "allocate", Prepare: allocate},
		{Name: "local-array", Prepare: localArray},
	},
}

// A span is a node of a bounding hierarchy. A leaf has no children.
type span struct{ low, high, left, right int32 }

// countSpans counts the leaves that hold x, below a node.
func countSpans(tree []span, node, x int32) int32 {
	s := tree[node]
	switch {
	case x < s.low || x >= s.high:
		return 0
	case s.left == 0:
		return 1
	}
	return countSpans(tree, s.left, x) + countSpans(tree, s.right, x)
}

func treeSearch(w *work.Space) work.Job {
	const margin = 4
	n, depth := w.Size(1<<22, 1<<18, 50), w.Size(20, 16, 5)
	tree := work.Generate(w, 2<<depth-1, func(k int) span {
		level := 0
		for k+1 >= 2<<level {
			level++
		}
		width, place := int32(1)<<(depth-level), int32(k+1-1<<level)
		s := span{low: place*width - margin, high: (place+1)*width + margin}
		if level < depth {
			s.left, s.right = int32(2*k+1), int32(2*k+2)
		}
		return s
	})
	x, out := work.RandomBelow[int32](w, n, 1, 1<<depth), work.Zeros[float32](w, n)
	j := work.LineJob(w, n, out, 8*n, func(i int) { out[i] = float32(countSpans(tree, 0, x[i])) })
	j.Params = append(j.Params, depth, margin)
	return j
}

const scratchBytes = 100

// shuffled fills scratch, and then reads it in an order that depends on the data.
func shuffled(scratch []byte, seed uint32) float32 {
	for k := range scratch {
		scratch[k] = byte(seed >> (k & 15))
	}
	var sum uint32
	for range 16 {
		sum = 3*sum + uint32(scratch[(sum+seed)%uint32(len(scratch))])
	}
	return float32(sum & 0xffff)
}

// scratchJob takes each item's length from memory, so that no launch can fix it.
func scratchJob(w *work.Space, item func(length int, seed uint32) float32) work.Job {
	n := w.Size(10_000_000, 1_000_000, 50)
	lengths, out := work.Generate(w, n, func(int) uint8 { return scratchBytes }), work.Zeros[float32](w, n)
	return work.LineJob(w, n, out, 5*n, func(i int) { out[i] = item(int(lengths[i]), work.Random(1, i)) })
}

func allocate(w *work.Space) work.Job {
	return scratchJob(w, func(length int, seed uint32) float32 { return shuffled(make([]byte, length), seed) })
}

func localArray(w *work.Space) work.Job {
	return scratchJob(w, func(length int, seed uint32) float32 {
		var scratch [scratchBytes]byte
		return shuffled(scratch[:length], seed)
	})
}
