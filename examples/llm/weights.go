package main

import (
	"github.com/sickle/sickle/half"
	"github.com/sickle/sickle/math32"
)

// An activation is a number as it is kept between launches.
type activation[X any] interface {
	Float32() float32
	nearest(x float32) X
}

func round[X activation[X]](x float32) (rounded X) { return rounded.nearest(x) }

type single float32

func (x single) Float32() float32       { return float32(x) }
func (single) nearest(x float32) single { return single(x) }

type bfloat struct{ half.BFloat16 }

func (bfloat) nearest(x float32) bfloat { return bfloat{half.ToBFloat16(x)} }

// A matrix is weights in one format, with a row for each output.
type matrix[X any] interface {
	at(row, column int) float32
	dot(row int, x []X) float32
}

// A tensor gives the elements of some weights, row by row, on the device.
type tensor func(i int) float32

// dense weights have the activations' type. Products of two bfloats go to the matrix units.
type dense[X activation[X]] struct {
	weights []X
	columns int
}

func newDense[X activation[X]](d *device, rows, columns int, from tensor) dense[X] {
	weights := allocate[X](d, rows*columns)
	d.note(d.q.For(len(weights), func(i int) { weights[i] = round[X](from(i)) }))
	return dense[X]{weights, columns}
}

func (m dense[X]) at(row, column int) float32 { return m.weights[row*m.columns+column].Float32() }

func (m dense[X]) dot(row int, x []X) (sum float32) {
	for i := range x {
		sum += m.at(row, i) * x[i].Float32()
	}
	return sum
}

// quantised weights are bytes, with a scale for each block of a row.
type quantised struct {
	levels  []int8
	scales  []float32
	columns int
}

const block = 32

func newQuantised(d *device, rows, columns int, from tensor) quantised {
	m := quantised{allocate[int8](d, rows*columns), allocate[float32](d, rows*columns/block), columns}
	d.note(d.q.For(len(m.scales), func(b int) {
		largest := float32(0x1p-100)
		for i := b * block; i < (b+1)*block; i++ {
			largest = max(largest, math32.Abs(from(i)))
		}
		m.scales[b] = largest / 127
		for i := b * block; i < (b+1)*block; i++ {
			m.levels[i] = int8(math32.Round(from(i) / m.scales[b]))
		}
	}))
	return m
}

func (m quantised) at(row, column int) float32 {
	return float32(m.levels[row*m.columns+column]) * m.scales[row*(m.columns/block)+column/block]
}

func (m quantised) dot(row int, x []single) (sum float32) {
	for i := range x {
		sum += m.at(row, i) * x[i].Float32()
	}
	return sum
}
