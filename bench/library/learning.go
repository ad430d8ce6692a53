package library

// These tasks are those of machine learning: products of narrow numbers, and a step of training.

import (
	"cmp"
	"math"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/bench/work"
	"github.com/sickle/sickle/half"
)

var narrowShapes = []shape{{4096, 4096, 4096}, {3000, 5000, 2000}, {512, 2048, 5632}}

var learningTasks = []task{
	{"bfloat16", 1e-2, narrowShapes, shape{700, 700, 700}, shape{70, 66, 41}, []spelling{
		{"raw", narrowProduct(half.ToBFloat16, false)}, {"rounding", roundingProduct},
	}, false},
	{"bfloat16-nn", 1e-2, narrowShapes[:2], shape{700, 700, 700}, shape{70, 66, 41}, []spelling{
		{"raw", narrowProduct(half.ToBFloat16, true)},
	}, false},
	{"float16", 2e-3, narrowShapes[:1], shape{700, 700, 700}, shape{70, 66, 41}, []spelling{
		{"raw", narrowProduct(half.ToFloat16, false)},
	}, false},
	{"int8", 0, narrowShapes[:2], shape{700, 700, 700}, shape{70, 66, 41}, []spelling{{"raw", byteProduct}}, false},
	{"matvec-bfloat16", 1e-2, []shape{{16384, 16384}, {5632, 2048}}, shape{8192, 4096}, shape{37, 300}, []spelling{
		{"range", narrowMatvec},
	}, false},
	{"training", 1e-4, []shape{{256, 784, 512, 512, 10}, {4096, 1000, 2000, 1000, 100}}, shape{256, 784, 512, 512, 10},
		shape{9, 40, 35, 10}, []spelling{{"plain", trainingStep}}, false},
}

type float16 interface{ Float32() float32 }

func randomHalves[T float16](w *work.Space, n, stream int, round func(float32) T) []T {
	return work.Generate(w, n, func(i int) T { return round(work.Unit(stream, i)) })
}

// narrowJob runs body for each row and column of out, whose sums may be regrouped.
func narrowJob[T float16](w *work.Space, m, n int, out []T, body func(i, j int)) work.Job {
	result := func() ([]float64, error) {
		taken := make([]float64, min(len(out), work.Samples))
		return taken, w.Q.For(len(taken), func(i int) { taken[i] = float64(out[work.SampleIndex(i, len(out))].Float32()) })
	}
	return work.Job{Run: func() error { return w.Q.For2(m, n, body, sickle.Reassociate()) }, Result: result}
}

func narrowProduct[T float16](round func(float32) T, byColumns bool) func(*work.Space, shape) work.Job {
	return func(w *work.Space, s shape) work.Job {
		m, n, k := s[0], s[1], s[2]
		a, b, c := randomHalves(w, m*k, 1, round), randomHalves(w, n*k, 2, round), work.Zeros[T](w, m*n)
		if byColumns {
			return narrowJob(w, m, n, c, func(i, j int) {
				var sum float32
				for p := range k {
					sum += a[i*k+p].Float32() * b[p*n+j].Float32()
				}
				c[i*n+j] = round(sum)
			})
		}
		return narrowJob(w, m, n, c, func(i, j int) {
			var sum float32
			for p := range k {
				sum += a[i*k+p].Float32() * b[j*k+p].Float32()
			}
			c[i*n+j] = round(sum)
		})
	}
}

// roundingProduct keeps one operand in float32, and rounds it on the way, which the peer does not have to.
func roundingProduct(w *work.Space, s shape) work.Job {
	m, n, k := s[0], s[1], s[2]
	a, b := work.RandomFloats[float32](w, m*k, 1), randomHalves(w, n*k, 2, half.ToBFloat16)
	c := work.Zeros[half.BFloat16](w, m*n)
	return narrowJob(w, m, n, c, func(i, j int) {
		var sum float32
		for p, x := range a[i*k:][:k] {
			sum += half.ToBFloat16(x).Float32() * b[j*k+p].Float32()
		}
		c[i*n+j] = half.ToBFloat16(sum)
	})
}

func byteProduct(w *work.Space, s shape) work.Job {
	m, n, k := s[0], s[1], s[2]
	a, b := work.View[int8](work.RandomInts[uint8](w, m*k, 1)), work.View[int8](work.RandomInts[uint8](w, n*k, 2))
	c := work.Zeros[int32](w, m*n)
	return cellJob(w, m, n, c, func(i, j int) {
		var sum int32
		for p := range k {
			sum += int32(a[i*k+p]) * int32(b[j*k+p])
		}
		c[i*n+j] = sum
	})
}

func narrowMatvec(w *work.Space, s shape) work.Job {
	m, n := s[0], s[1]
	a, x := randomHalves(w, m*n, 1, half.ToBFloat16), randomHalves(w, n, 2, half.ToBFloat16)
	y := work.Zeros[half.BFloat16](w, m)
	return narrowJob(w, m, 1, y, func(i, _ int) {
		var sum float32
		for j, weight := range a[i*n:][:n] {
			sum += weight.Float32() * x[j].Float32()
		}
		y[i] = half.ToBFloat16(sum)
	})
}

// A denseLayer has a row of weights for each output. in and out have a row for each example, and so have their slopes.
type denseLayer struct {
	inputs, outputs            int
	weights, bias              []float32
	in, out, inSlope, outSlope []float32
}

// trainingStep is a step of gradient descent on a classifier's cross-entropy. The shape is the batch and then the widths.
func trainingStep(w *work.Space, s shape) work.Job {
	batch, widths := s[0], s[1:]
	classes := widths[len(widths)-1]
	labels := work.RandomBelow[int32](w, batch, 9, classes)
	last := denseLayer{out: work.RandomFloats[float32](w, batch*widths[0], 1)}
	var layers []denseLayer
	var parameters [][]float32
	for i, outputs := range widths[1:] {
		scale := float32(4 / math.Sqrt(float64(widths[i])))
		last = denseLayer{
			inputs: widths[i], outputs: outputs, bias: work.Zeros[float32](w, outputs), in: last.out, inSlope: last.outSlope,
			weights: work.Generate(w, outputs*widths[i], func(j int) float32 { return (work.Unit(2+i, j) - 0.5) * scale }),
			out:     work.Zeros[float32](w, batch*outputs), outSlope: work.Zeros[float32](w, batch*outputs),
		}
		layers, parameters = append(layers, last), append(parameters, last.weights, last.bias)
	}
	step := func() error {
		for i, l := range layers {
			w.Note(l.forward(w.Q, batch, i < len(layers)-1))
		}
		w.Note(w.Q.For(batch, func(row int) {
			slope := last.outSlope[row*classes:][:classes]
			softmaxOf(slope, last.out[row*classes:][:classes])
			slope[labels[row]]--
		}, sickle.Reassociate()))
		for i := range layers {
			w.Note(layers[len(layers)-1-i].backward(w.Q, batch))
		}
		return w.Err
	}
	return work.Job{Run: func() error { return w.Q.Batch(step) }, Result: work.Sampler(w, parameters...)}
}

func (l denseLayer) forward(q *sickle.Queue, batch int, rectify bool) error {
	return q.For2(l.outputs, batch, func(o, row int) {
		y := l.bias[o] + dot(l.weights[o*l.inputs:][:l.inputs], l.in[row*l.inputs:][:l.inputs])
		if rectify {
			y = max(y, 0)
		}
		l.out[row*l.outputs+o] = y
	}, sickle.Reassociate())
}

func (l denseLayer) backward(q *sickle.Queue, batch int) error {
	rate := 0.1 / float32(batch)
	return cmp.Or(
		q.For2(l.inputs, len(l.inSlope)/l.inputs, func(i, row int) {
			var sum float32
			for o, slope := range l.outSlope[row*l.outputs:][:l.outputs] {
				sum += slope * l.weights[o*l.inputs+i]
			}
			if l.in[row*l.inputs+i] <= 0 {
				sum = 0
			}
			l.inSlope[row*l.inputs+i] = sum
		}, sickle.Reassociate()),
		q.For2(l.inputs, l.outputs, func(i, o int) {
			var sum float32
			for row := range batch {
				sum += l.outSlope[row*l.outputs+o] * l.in[row*l.inputs+i]
			}
			l.weights[o*l.inputs+i] -= rate * sum
		}, sickle.Reassociate()),
		q.For(l.outputs, func(o int) {
			var sum float32
			for row := range batch {
				sum += l.outSlope[row*l.outputs+o]
			}
			l.bias[o] -= rate * sum
		}, sickle.Reassociate()))
}
