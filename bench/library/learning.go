package main

// These tasks are those of machine learning: products of narrow numbers, and a step of training.

import (
	"cmp"
	"math"

	"github.com/sickle/sickle"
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

func randomHalves[T float16](w *workspace, n, stream int, round func(float32) T) []T {
	return generate(w, n, func(i int) T { return round(unit(stream, i)) })
}

// narrowJob runs body for each row and column of out, whose sums may be regrouped.
func narrowJob[T float16](w *workspace, m, n int, out []T, body func(i, j int)) job {
	result := func() ([]float64, error) {
		taken := make([]float64, min(len(out), samples))
		return taken, w.q.For(len(taken), func(i int) { taken[i] = float64(out[sampleIndex(i, len(out))].Float32()) })
	}
	return job{run: func() error { return w.q.For2(m, n, body, sickle.Reassociate()) }, result: result}
}

func narrowProduct[T float16](round func(float32) T, byColumns bool) func(*workspace, shape) job {
	return func(w *workspace, s shape) job {
		m, n, k := s[0], s[1], s[2]
		a, b, c := randomHalves(w, m*k, 1, round), randomHalves(w, n*k, 2, round), zeros[T](w, m*n)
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
func roundingProduct(w *workspace, s shape) job {
	m, n, k := s[0], s[1], s[2]
	a, b, c := randomFloats[float32](w, m*k, 1), randomHalves(w, n*k, 2, half.ToBFloat16), zeros[half.BFloat16](w, m*n)
	return narrowJob(w, m, n, c, func(i, j int) {
		var sum float32
		for p, x := range a[i*k:][:k] {
			sum += half.ToBFloat16(x).Float32() * b[j*k+p].Float32()
		}
		c[i*n+j] = half.ToBFloat16(sum)
	})
}

func byteProduct(w *workspace, s shape) job {
	m, n, k := s[0], s[1], s[2]
	a, b, c := view[int8](randomInts[uint8](w, m*k, 1)), view[int8](randomInts[uint8](w, n*k, 2)), zeros[int32](w, m*n)
	return cellJob(w, m, n, c, func(i, j int) {
		var sum int32
		for p := range k {
			sum += int32(a[i*k+p]) * int32(b[j*k+p])
		}
		c[i*n+j] = sum
	})
}

func narrowMatvec(w *workspace, s shape) job {
	m, n := s[0], s[1]
	a, x, y := randomHalves(w, m*n, 1, half.ToBFloat16), randomHalves(w, n, 2, half.ToBFloat16), zeros[half.BFloat16](w, m)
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
func trainingStep(w *workspace, s shape) job {
	batch, widths := s[0], s[1:]
	classes := widths[len(widths)-1]
	labels := randomBelow[int32](w, batch, 9, classes)
	last := denseLayer{out: randomFloats[float32](w, batch*widths[0], 1)}
	var layers []denseLayer
	var parameters [][]float32
	for i, outputs := range widths[1:] {
		scale := float32(4 / math.Sqrt(float64(widths[i])))
		last = denseLayer{
			inputs: widths[i], outputs: outputs, bias: zeros[float32](w, outputs), in: last.out, inSlope: last.outSlope,
			weights: generate(w, outputs*widths[i], func(j int) float32 { return (unit(2+i, j) - 0.5) * scale }),
			out:     zeros[float32](w, batch*outputs), outSlope: zeros[float32](w, batch*outputs),
		}
		layers, parameters = append(layers, last), append(parameters, last.weights, last.bias)
	}
	step := func() error {
		for i, l := range layers {
			w.note(l.forward(w.q, batch, i < len(layers)-1))
		}
		w.note(w.q.For(batch, func(row int) {
			slope := last.outSlope[row*classes:][:classes]
			softmaxOf(slope, last.out[row*classes:][:classes])
			slope[labels[row]]--
		}, sickle.Reassociate()))
		for i := range layers {
			w.note(layers[len(layers)-1-i].backward(w.q, batch))
		}
		return w.err
	}
	return job{run: func() error { return w.q.Batch(step) }, result: sampler(w, parameters...)}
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
