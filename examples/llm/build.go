package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/sickle/sickle"
)

// A device owns a model's memory. It keeps the first error, so that the model reads as straight code.
type device struct {
	q     *sickle.Queue
	err   error
	frees []func() error
}

func (d *device) note(err error) { d.err = cmp.Or(d.err, err) }

func allocate[T any](d *device, n int) []T {
	s, err := sickle.Alloc[T](d.q, sickle.DeviceMemory, n)
	if d.note(err); err == nil {
		d.frees = append(d.frees, func() error { return sickle.Free(d.q, s) })
	}
	return s
}

func (d *device) close() (err error) {
	for _, free := range d.frees {
		err = errors.Join(err, free())
	}
	return err
}

// A source gives a model's tensors by their names in the transformers library.
type source func(name string, shape ...int) (tensor, error)

// seeded makes up weights that keep activations near 1.
func seeded(name string, shape ...int) (tensor, error) {
	var seed uint32
	for _, letter := range name {
		seed = seed*31 + uint32(letter)
	}
	centre, spread := float32(0), float32(math.Sqrt(12/float64(shape[len(shape)-1])))
	if len(shape) == 1 {
		centre, spread = 1, 0.2
	}
	return func(i int) float32 {
		x := uint32(i)*0x9e3779b1 + seed
		x = (x ^ x>>16) * 0x85ebca6b
		x = (x ^ x>>13) * 0xc2b2ae35
		return centre + spread*(float32(x>>8)/(1<<24)-0.5)
	}, nil
}

// A decoder is a model with any format of weights.
type decoder interface {
	// generate returns count tokens that follow a prompt, and the logits of the last.
	generate(prompt []int32, count int) (tokens []int32, logits []float32, err error)
	close() error
}

// newDecoder has room for a prompt of that length, and for so many tokens in all.
func newDecoder(q *sickle.Queue, format string, c config, from source, prompt, length int) (decoder, error) {
	d := &device{q: q}
	var m decoder
	switch format {
	case "float32":
		m = build[dense[single], single](d, c, from, newDense, prompt, length)
	case "bfloat16":
		m = build[dense[bfloat], bfloat](d, c, from, newDense, prompt, length)
	case "int8":
		if (c.Width|c.InnerWidth|c.Heads*c.HeadWidth)%block != 0 {
			return nil, fmt.Errorf("int8 weights need rows that are multiples of %d long", block)
		}
		m = build[quantised, single](d, c, from, newQuantised, prompt, length)
	default:
		return nil, fmt.Errorf("the weights cannot be %q: they are float32, bfloat16 or int8", format)
	}
	if d.note(q.Wait()); d.err != nil {
		return nil, errors.Join(d.err, d.close())
	}
	return m, nil
}

func build[W matrix[X], X activation[X]](d *device, c config, from source,
	newMatrix func(d *device, rows, columns int, from tensor) W, prompt, length int) *model[W, X] {
	read := func(name string, shape ...int) tensor {
		t, err := from(name+".weight", shape...)
		d.note(err)
		return t
	}
	convert := func(rows, columns int, t tensor) (w W) {
		if d.err != nil {
			return w
		}
		return newMatrix(d, rows, columns, t)
	}
	weights := func(name string, rows, columns int) W { return convert(rows, columns, read(name, rows, columns)) }
	gain := func(name string) []float32 {
		t, values := read(name, c.Width), allocate[float32](d, c.Width)
		if d.err == nil {
			d.note(d.q.For(len(values), func(i int) { values[i] = t(i) }))
		}
		return values
	}

	m := &model[W, X]{config: c, device: d, finalGain: gain("model.norm")}
	m.embedding = weights("model.embed_tokens", c.Tokens, c.Width)
	if m.unembedding = m.embedding; !c.Tied {
		m.unembedding = weights("lm_head", c.Tokens, c.Width)
	}
	queries, keys := c.Heads*c.HeadWidth, c.KeyHeads*c.HeadWidth
	for i := 0; i < c.Layers && d.err == nil; i++ {
		name := fmt.Sprintf("model.layers.%d.", i)
		attention := stack(read(name+"self_attn.q_proj", queries, c.Width), read(name+"self_attn.k_proj", keys, c.Width),
			read(name+"self_attn.v_proj", keys, c.Width), queries*c.Width, keys*c.Width)
		m.layers = append(m.layers, layer[W]{
			attentionGain: gain(name + "input_layernorm"),
			feedGain:      gain(name + "post_attention_layernorm"),
			attention:     convert(queries+2*keys, c.Width, attention),
			output:        weights(name+"self_attn.o_proj", c.Width, queries),
			gate:          weights(name+"mlp.gate_proj", c.InnerWidth, c.Width),
			up:            weights(name+"mlp.up_proj", c.InnerWidth, c.Width),
			down:          weights(name+"mlp.down_proj", c.Width, c.InnerWidth),
			keys:          allocate[float32](d, length*keys),
			values:        allocate[float32](d, length*keys),
		})
	}
	if d.err != nil {
		return m
	}
	m.residual, m.query = allocate[float32](d, prompt*c.Width), allocate[float32](d, prompt*queries)
	m.projected, m.scores = allocate[float32](d, prompt*(queries+2*keys)), allocate[float32](d, c.Heads*max(prompt*prompt, length))
	m.normal, m.mixed, m.inner = allocate[X](d, prompt*c.Width), allocate[X](d, prompt*queries), allocate[X](d, prompt*c.InnerWidth)
	m.tokens, m.logits = allocate[int32](d, length), allocate[float32](d, c.Tokens)
	m.turns = allocate[[2]float32](d, length*c.HeadWidth/2)
	d.note(sickle.Copy(d.q, m.turns, c.turns(length)))
	return m
}

// stack puts three tensors one below the other. The last two have the same size.
func stack(first, second, third tensor, firstSize, secondSize int) tensor {
	return func(i int) float32 {
		switch {
		case i < firstSize:
			return first(i)
		case i < firstSize+secondSize:
			return second(i - firstSize)
		}
		return third(i - firstSize - secondSize)
	}
}

// generate never waits between tokens: each goes from one step to the next on the device.
func (m *model[W, X]) generate(prompt []int32, count int) (tokens []int32, logits []float32, err error) {
	m.note(sickle.Copy(m.q, m.tokens[:len(prompt)], prompt))
	for position, n := 0, len(prompt); position+n < len(prompt)+count; position, n = position+n, 1 {
		m.note(m.q.Batch(func() error {
			m.forward(position, n)
			return m.err
		}))
	}
	tokens, logits = make([]int32, count), make([]float32, m.Tokens)
	m.note(sickle.Copy(m.q, tokens, m.tokens[len(prompt):][:count]))
	m.note(sickle.Copy(m.q, logits, m.logits))
	return tokens, logits, m.err
}
