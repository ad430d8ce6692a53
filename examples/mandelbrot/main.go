// Mandelbrot draws the Mandelbrot set into a picture. The kernel uses complex
// numbers, and writes straight into an image.RGBA.
//
//	sickle run ./examples/mandelbrot -o mandelbrot.png
package main

import (
	"fmt"
	"image"
	"image/color"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
	"github.com/sickle/sickle/math32"
)

// shade is black if c stays bounded for limit steps, and otherwise tells how soon it escapes.
func shade(c complex64, limit int) color.RGBA {
	var z complex64
	for step := range limit {
		z = z*z + c
		if norm := real(z)*real(z) + imag(z)*imag(z); norm > 256 {
			// The fraction of a step removes the bands between whole steps.
			t := math32.Sqrt(max(0, float32(step)+4-math32.Log2(math32.Log2(norm))))
			wave := func(phase float32) uint8 { return uint8(128 + 127*math32.Cos(0.6*t+phase)) }
			return color.RGBA{wave(2.2), wave(2.8), wave(3.5), 255}
		}
	}
	return color.RGBA{A: 255}
}

func draw(q *sickle.Queue, width, height, limit int) (*image.RGBA, error) {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	scale := 3.6 / float32(width)
	err := q.For2(width, height, func(x, y int) {
		c := complex(float32(x-width/2)*scale-0.6, float32(y-height/2)*scale)
		picture.SetRGBA(x, y, shade(c, limit))
	})
	return picture, err
}

func main() {
	out := demo.Output("mandelbrot.png", demo.Pictures...)
	width := demo.Int("width", 1920, 1, 1<<14, "the width in pixels")
	height := demo.Int("height", 1280, 1, 1<<14, "the height in pixels")
	limit := demo.Int("steps", 500, 1, 1<<20, "the most steps for a pixel")
	demo.Main(func(q *sickle.Queue) error {
		start := time.Now()
		picture, err := draw(q, *width, *height, *limit)
		if err != nil {
			return err
		}
		fmt.Printf("drew %s in %v\n", *out, demo.Since(start))
		return demo.Save(*out, picture)
	})
}
