package main

import (
	"image"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
	"github.com/sickle/sickle/math32"
)

// A pixel is red, green, blue and alpha from 0 to 1. The colours are multiplied
// by alpha, so that what is transparent does not bleed into its neighbours.
type pixel [4]float32

func (p pixel) plus(other pixel, weight float32) pixel {
	for c := range p {
		p[c] += weight * other[c]
	}
	return p
}

func (p pixel) brightness() float32 { return 0.299*p[0] + 0.587*p[1] + 0.114*p[2] }

// bytes is the pixel as image.NRGBA holds it.
func (p pixel) bytes() [4]uint8 {
	level := func(v float32) uint8 { return uint8(255*min(max(v, 0), 1) + 0.5) }
	alpha := min(max(p[3], 1e-9), 1)
	return [4]uint8{level(p[0] / alpha), level(p[1] / alpha), level(p[2] / alpha), level(alpha)}
}

type canvas struct {
	width, height int
	pixels        []pixel
}

// at repeats the edges for ever.
func (c canvas) at(x, y int) pixel {
	return c.pixels[min(max(y, 0), c.height-1)*c.width+min(max(x, 0), c.width-1)]
}

// An effect gives one pixel of the result. It is chosen at run time, and still
// is compiled into the kernel that calls it.
type effect func(c canvas, x, y, radius int) pixel

var effects = map[string]effect{"blur": blur, "sharpen": sharpen, "edges": edges, "paint": paint}

func blur(c canvas, x, y, radius int) pixel {
	var sum pixel
	var total float32
	falloff := -2 / float32(radius*radius)
	for dy := -radius; dy <= radius; dy++ {
		for dx := -radius; dx <= radius; dx++ {
			weight := math32.Exp(falloff * float32(dx*dx+dy*dy))
			sum, total = sum.plus(c.at(x+dx, y+dy), weight), total+weight
		}
	}
	return pixel{}.plus(sum, 1/total)
}

func sharpen(c canvas, x, y, radius int) pixel {
	own := c.at(x, y)
	return own.plus(own, 1).plus(blur(c, x, y, radius), -1)
}

// edges is Sobel's estimate of how fast the brightness changes.
func edges(c canvas, x, y, _ int) pixel {
	at := func(dx, dy int) float32 { return c.at(x+dx, y+dy).brightness() }
	across := at(1, -1) + 2*at(1, 0) + at(1, 1) - at(-1, -1) - 2*at(-1, 0) - at(-1, 1)
	down := at(-1, 1) + 2*at(0, 1) + at(1, 1) - at(-1, -1) - 2*at(0, -1) - at(1, -1)
	slope := math32.Hypot(across, down)
	return pixel{slope, slope, slope, c.at(x, y)[3]}
}

// paint is Kuwahara's filter: the mean of the calmest of the four squares that meet at the pixel.
func paint(c canvas, x, y, radius int) (calmest pixel) {
	least, share := math32.Inf(1), 1/float32((radius+1)*(radius+1))
	for square := range 4 {
		left, top := x-square%2*radius, y-square/2*radius
		var mean pixel
		var meanSquare float32
		for dy := range radius + 1 {
			for dx := range radius + 1 {
				p := c.at(left+dx, top+dy)
				mean, meanSquare = mean.plus(p, share), meanSquare+share*p.brightness()*p.brightness()
			}
		}
		if variance := meanSquare - mean.brightness()*mean.brightness(); variance < least {
			least, calmest = variance, mean
		}
	}
	return calmest
}

// bandRows is the height of a launch. Several launches let us show progress.
const bandRows = 256

// apply returns a picture with the effect, turned upright.
func apply(q *sickle.Queue, in *image.RGBA64, turn orientation, e effect, radius int) (*image.NRGBA, error) {
	width, height := turn.size(in.Rect.Dx(), in.Rect.Dy())
	c := canvas{width, height, make([]pixel, width*height)}
	buffer, err := sickle.NewBuffer(c.pixels)
	if err != nil {
		return nil, err
	}
	defer buffer.Discard()

	if err := q.For2(width, height, func(x, y int) {
		x0, y0 := turn.source(x, y, width, height)
		p := in.RGBA64At(in.Rect.Min.X+x0, in.Rect.Min.Y+y0)
		c.pixels[y*width+x] = pixel{}.plus(pixel{float32(p.R), float32(p.G), float32(p.B), float32(p.A)}, 1.0/0xffff)
	}); err != nil {
		return nil, err
	}
	out, progress := image.NewNRGBA(image.Rect(0, 0, width, height)), demo.Progress(height)
	for top := 0; top < height; top += bandRows {
		rows := min(bandRows, height-top)
		band := out.Pix[top*out.Stride:][:rows*out.Stride] // only this much comes back from the launch
		if err := q.For2(width, rows, func(x, y int) {
			*(*[4]uint8)(band[4*(y*width+x):]) = e(c, x, top+y, radius).bytes()
		}); err != nil {
			return nil, err
		}
		progress(top + rows)
	}
	return out, nil
}
