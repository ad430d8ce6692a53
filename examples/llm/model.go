package main

// This file is the whole decoder, as plain loops. Each launch takes n tokens at
// once: all of a prompt, which makes products of matrices, or the newest alone.

import (
	"math"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/math32"
)

// A model multiplies weights of type W with activations of type X.
type model[W matrix[X], X activation[X]] struct {
	config
	*device
	embedding, unembedding W
	finalGain              []float32
	layers                 []layer[W]
	turns                  [][2]float32 // the cosine and sine of each pair's angle, at each position

	// These have a row for each of the tokens in hand.
	residual, projected, query, scores []float32
	normal, mixed, inner               []X

	tokens []int32
	logits []float32
}

type layer[W any] struct {
	attentionGain, feedGain []float32
	attention               W // the rows of the queries, then of the keys, then of the values
	output, gate, up, down  W
	keys, values            []float32 // the cache: a row for each position
}

// forward reads n tokens from a position on, and writes the most likely next one after them.
func (m *model[W, X]) forward(position, n int) {
	width, embedding, residual, tokens := m.Width, m.embedding, m.residual, m.tokens
	m.each(width, n, 1, func(i, t, _ int) { residual[t*width+i] = embedding.at(int(tokens[position+t]), i) })
	for _, l := range m.layers {
		m.normalise(residual, n, l.attentionGain)
		m.attend(l, position, n)
		m.addProduct(l.output, m.mixed, m.Heads*m.HeadWidth, n)
		m.normalise(residual, n, l.feedGain)
		m.feedForward(l, n)
		m.addProduct(l.down, m.inner, m.InnerWidth, n)
	}
	m.normalise(residual[(n-1)*width:], 1, m.finalGain)
	unembedding, last, logits := m.unembedding, m.normal[:width], m.logits
	m.each(len(logits), 1, 1, func(token, _, _ int) { logits[token] = unembedding.dot(token, last) })
	m.each(1, 1, 1, func(_, _, _ int) {
		best, top := 0, float32(math.Inf(-1))
		for token, logit := range logits {
			if logit > top {
				best, top = token, logit
			}
		}
		tokens[position+n] = int32(best)
	})
}

// normalise is RMS norm.
func (m *model[W, X]) normalise(in []float32, n int, gain []float32) {
	width, epsilon, out := m.Width, m.Epsilon, m.normal
	m.each(n, 1, 1, func(t, _, _ int) {
		row := in[t*width:][:width]
		var squares float32
		for _, x := range row {
			squares += x * x
		}
		scale := 1 / math32.Sqrt(squares/float32(width)+epsilon)
		for i, x := range row {
			out[t*width+i] = round[X](x * scale * gain[i])
		}
	})
}

func (m *model[W, X]) addProduct(weights W, in []X, inputs, n int) {
	width, residual := m.Width, m.residual
	m.each(width, n, 1, func(i, t, _ int) { residual[t*width+i] += weights.dot(i, in[t*inputs:][:inputs]) })
}

// feedForward is the first half of SwiGLU.
func (m *model[W, X]) feedForward(l layer[W], n int) {
	width, inner, in, out := m.Width, m.InnerWidth, m.normal, m.inner
	m.each(inner, n, 1, func(i, t, _ int) {
		x := in[t*width:][:width]
		gate, up := l.gate.dot(i, x), l.up.dot(i, x)
		out[t*inner+i] = round[X](gate / (1 + math32.Exp(-gate)) * up)
	})
}

// attend is grouped-query attention, with rotary positions.
func (m *model[W, X]) attend(l layer[W], position, n int) {
	width, heads, groups, size := m.Width, m.Heads, m.KeyHeads, m.HeadWidth
	in, projected, query, scores, out, turns := m.normal, m.projected, m.query, m.scores, m.mixed, m.turns
	rows, seen, share := (heads+2*groups)*size, position+n, heads/groups

	m.each(rows, n, 1, func(i, t, _ int) { projected[t*rows+i] = l.attention.dot(i, in[t*width:][:width]) })
	m.each(size/2, heads+2*groups, n, func(i, head, t int) {
		x, y := projected[t*rows+head*size+i], projected[t*rows+head*size+size/2+i]
		cos, sin := turns[(position+t)*size/2+i][0], turns[(position+t)*size/2+i][1]
		switch cached := (position+t)*groups - heads; {
		case head < heads:
			query[(t*heads+head)*size+i], query[(t*heads+head)*size+size/2+i] = x*cos-y*sin, y*cos+x*sin
		case head < heads+groups:
			l.keys[(cached+head)*size+i], l.keys[(cached+head)*size+size/2+i] = x*cos-y*sin, y*cos+x*sin
		default:
			l.values[(cached+head-groups)*size+i], l.values[(cached+head-groups)*size+size/2+i] = x, y
		}
	})

	scale := 1 / math32.Sqrt(float32(size))
	m.each(seen, n, heads, func(earlier, t, head int) {
		var sum float32
		for i, q := range query[(t*heads+head)*size:][:size] {
			sum += q * l.keys[(earlier*groups+head/share)*size+i]
		}
		if earlier > position+t {
			sum = float32(math.Inf(-1))
		}
		scores[(head*n+t)*seen+earlier] = sum * scale
	})
	m.each(heads*n, 1, 1, func(row, _, _ int) { softmax(scores[row*seen:][:seen]) })
	m.each(size, n, heads, func(i, t, head int) {
		var sum float32
		for earlier, weight := range scores[(head*n+t)*seen:][:seen] {
			sum += weight * l.values[(earlier*groups+head/share)*size+i]
		}
		out[(t*heads+head)*size+i] = round[X](sum)
	})
}

func softmax(row []float32) {
	top, sum := float32(math.Inf(-1)), float32(0)
	for _, x := range row {
		top = max(top, x)
	}
	for i, x := range row {
		row[i] = math32.Exp(x - top)
		sum += row[i]
	}
	for i := range row {
		row[i] /= sum
	}
}

// each launches a body whose sums may be regrouped.
func (d *device) each(nx, ny, nz int, body func(x, y, z int)) {
	d.note(d.q.For3(nx, ny, nz, body, sickle.Reassociate()))
}
