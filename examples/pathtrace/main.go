// Pathtrace renders glass, metal and matt spheres into a picture. Its kernel is
// ordinary Go: it recurses through a tree of shapes behind an interface.
//
//	sickle run ./examples/pathtrace -samples 1000
package main

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
	"github.com/sickle/sickle/math32"
)

func render(q *sickle.Queue, s *scene, width, height, samples int) (*image.RGBA, error) {
	light := make([]vec, width*height)
	buffer, err := sickle.NewBuffer(light)
	if err != nil {
		return nil, err
	}
	defer buffer.Discard()

	forward := s.target.minus(s.eye).unit()
	right := forward.cross(vec{0, 1, 0}).unit().scaled(0.9 / float32(width))
	down := forward.cross(right)

	// Short launches keep a desktop's GPU responsive, and let us show progress.
	const perLaunch, mostBounces = 8, 10
	progress := demo.Progress(samples)
	for first := 0; first < samples; first += perLaunch {
		count := min(perLaunch, samples-first)
		err := q.For2(width, height, func(x, y int) {
			pixel := y*width + x
			d, sum := dice(scramble(scramble(uint32(pixel))+uint32(first))), light[pixel]
			for range count {
				across := right.scaled(float32(x-width/2) + d.roll())
				below := down.scaled(float32(y-height/2) + d.roll())
				sum = sum.plus(s.radiance(ray{s.eye, forward.plus(across).plus(below).unit()}, mostBounces, &d))
			}
			light[pixel] = sum
		}, sickle.FastMath())
		if err := cmp.Or(err, q.Wait()); err != nil {
			return nil, err
		}
		progress(first + count)
	}

	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	return picture, q.For2(width, height, func(x, y int) {
		level := func(sum float32) uint8 { return uint8(255*math32.Pow(min(sum/float32(samples), 1), 1/2.2) + 0.5) }
		sum := light[y*width+x]
		picture.SetRGBA(x, y, color.RGBA{level(sum.x), level(sum.y), level(sum.z), 255})
	})
}

func main() {
	out := demo.Output("pathtrace.png", demo.Pictures...)
	width := demo.Int("width", 960, 1, 1<<13, "the width in pixels")
	height := demo.Int("height", 480, 1, 1<<13, "the height in pixels")
	samples := demo.Int("samples", 64, 1, 1<<20, "the paths for each pixel")
	demo.Main(func(q *sickle.Queue) error {
		start := time.Now()
		picture, err := render(q, marbles(), *width, *height, *samples)
		if err != nil {
			return err
		}
		paths := float64(*width) * float64(*height) * float64(*samples)
		fmt.Printf("rendered %s in %v, %.1f million paths a second\n", *out, demo.Since(start), paths/1e6/time.Since(start).Seconds())
		return demo.Save(*out, picture)
	})
}
