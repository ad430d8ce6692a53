// Fluid blows wind past a post, and films the vortices that it sheds into an
// animated GIF. The fluid stays on the device, and only the frames come back.
//
//	sickle run ./examples/fluid -o fluid.gif
package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"os"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
	"github.com/sickle/sickle/math32"
)

// A frame's colours are still fluid, this many shades of spin on each side of it, and the post.
const (
	shades = 60
	post   = 2*shades + 1
)

func palette() (p color.Palette) {
	for i := -shades; i <= shades; i++ {
		t := math32.Abs(float32(i)) / shades
		strong, middle, weak := uint8(16+239*t), uint8(16+200*t*t), uint8(16+120*t*t*t)
		if i < 0 {
			strong, weak = weak, strong
		}
		p = append(p, color.RGBA{strong, middle, weak, 255})
	}
	return append(p, color.Gray{200})
}

// postTunnel has a round post, a little off centre so that the wake starts to swing soon.
func postTunnel(width int) *lattice {
	const wind, reynolds, leastViscosity = 0.1, 150, 0.012
	height := width * 3 / 8
	radius := float32(height) / 12
	l := newTunnel(width, height, wind, max(2*radius*wind/reynolds, leastViscosity))
	for i := range l.solid {
		l.solid[i] = math32.Hypot(float32(i%width-width/6), float32(i/width)-0.47*float32(height)) < radius
	}
	// A gust across the wake starts the first swing.
	for i := range l.now {
		if x := i % width; x > width/5 && x < width/3 {
			l.now[i] = equilibrium(i/len(l.solid), wind, wind/2)
		}
	}
	return l
}

func film(q *sickle.Queue, l *lattice, frames int) (*gif.GIF, error) {
	buffer, err := sickle.NewBuffer(l)
	if err != nil {
		return nil, err
	}
	defer buffer.Close()

	movie, colours, progress := new(gif.GIF), palette(), demo.Progress(frames)
	gain := float32(l.height) / (24 * l.wind)
	for len(movie.Image) < frames {
		if err := q.Batch(func() (err error) {
			for k := 0; k < l.width/6 && err == nil; k++ {
				err = l.step(q)
			}
			return err
		}); err != nil {
			return nil, err
		}
		frame := image.NewPaletted(image.Rect(0, 0, l.width, l.height), colours)
		if err := q.For2(l.width, l.height, func(x, y int) {
			shade := uint8(shades + 0.5 + shades*math32.Tanh(gain*l.curl(x, y)))
			if l.solid[l.at(0, x, y)] {
				shade = post
			}
			frame.SetColorIndex(x, y, shade)
		}); err != nil {
			return nil, err
		}
		movie.Image, movie.Delay = append(movie.Image, frame), append(movie.Delay, 4)
		progress(len(movie.Image))
	}
	return movie, buffer.Close()
}

func main() {
	out := demo.Output("fluid.gif", ".gif")
	width := demo.Int("width", 400, 32, 2048, "the width in cells")
	frames := demo.Int("frames", 120, 1, 2000, "the length of the film")
	demo.Main(func(q *sickle.Queue) error {
		start := time.Now()
		movie, err := film(q, postTunnel(*width), *frames)
		if err != nil {
			return err
		}
		fmt.Printf("simulated %s in %v\n", *out, demo.Since(start))
		var file bytes.Buffer
		if err := gif.EncodeAll(&file, movie); err != nil {
			return err
		}
		return os.WriteFile(*out, file.Bytes(), 0o666)
	})
}
