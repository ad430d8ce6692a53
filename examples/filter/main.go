// Filter blurs or sharpens a PNG or JPEG file, finds its edges, or makes it look
// painted.
//
//	sickle run ./examples/filter -effect paint -o painted.png photo.jpg
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg"
	_ "image/png"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
)

const mostPixels = 1 << 27

// load gives every kind of picture the same layout.
func load(path string) (*image.RGBA64, orientation, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, err
	}
	if c, _, err := image.DecodeConfig(bytes.NewReader(file)); err == nil && float64(c.Width)*float64(c.Height) > mostPixels {
		return nil, 0, fmt.Errorf("%s is %d by %d, past the limit of %d pixels", path, c.Width, c.Height, mostPixels)
	}
	decoded, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, 0, fmt.Errorf("reading %s as PNG or JPEG: %w", path, err)
	}
	picture := image.NewRGBA64(decoded.Bounds())
	draw.Draw(picture, picture.Rect, decoded, picture.Rect.Min, draw.Src)
	return picture, orientationOf(file), nil
}

func effectNames() string { return strings.Join(slices.Sorted(maps.Keys(effects)), ", ") }

func run(q *sickle.Queue, in, out, name string, radius int) error {
	if effects[name] == nil {
		return fmt.Errorf("there is no effect %q, only %s", name, effectNames())
	}
	picture, turn, err := load(in)
	if err != nil {
		return err
	}
	original, _ := os.Stat(in)
	if existing, err := os.Stat(out); err == nil && os.SameFile(original, existing) {
		return fmt.Errorf("writing %s would destroy the input; choose another file with -o", out)
	}
	start := time.Now()
	result, err := apply(q, picture, turn, effects[name], radius)
	if err != nil {
		return err
	}
	fmt.Printf("made %s, %d by %d, in %v\n", out, result.Rect.Dx(), result.Rect.Dy(), demo.Since(start))
	return demo.Save(out, result)
}

func main() {
	in, out := demo.Operand("PICTURE"), demo.Output("filtered.png", demo.Pictures...)
	name := flag.String("effect", "paint", "one of "+effectNames())
	radius := demo.Int("radius", 5, 1, 32, "how far the effect reaches, in pixels")
	demo.Main(func(q *sickle.Queue) error {
		if *in == "" {
			return errors.New("name a PNG or JPEG file to filter")
		}
		return run(q, *in, *out, *name, *radius)
	})
}
