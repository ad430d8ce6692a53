package main

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/examples/internal/demo"
	"github.com/sickle/sickle/internal/test/conformance"
)

// step is dark on the left and light on the right.
func step(width, height int) *image.Gray {
	picture := image.NewGray(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(100 + 40*(i%width*2/width))
	}
	return picture
}

func filtered(t *testing.T, q *sickle.Queue, in, name string) *image.RGBA64 {
	out := filepath.Join(t.TempDir(), "out.png")
	conformance.Must(t, run(q, in, out, name, 1))
	picture, _, err := load(out)
	conformance.Must(t, err)
	return picture
}

func TestEffectsOnAStep(t *testing.T) {
	in := filepath.Join(t.TempDir(), "step.png")
	conformance.Must(t, demo.Save(in, step(6, 3)))
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		// A neighbouring column weighs 1/(e*e + 2) in the blur, which is 4.26 of the step's 40.
		for name, want := range map[string][]uint8{
			"blur":    {100, 100, 104, 136, 140, 140},
			"sharpen": {100, 100, 96, 144, 140, 140},
			"edges":   {0, 0, 160, 160, 0, 0},
			"paint":   {100, 100, 100, 140, 140, 140},
		} {
			picture := filtered(t, q, in, name)
			conformance.Equal(t, conformance.Table(6, func(x int) uint8 { return uint8(picture.RGBA64At(x, 1).G >> 8) }), want)
		}
	})
}

func TestBandsJoin(t *testing.T) {
	in := image.NewRGBA64(image.Rect(0, 0, 3, 2*bandRows+5))
	for i := range in.Pix {
		in.Pix[i] = uint8(i/in.Stride) | uint8(255*(i%8/6)) // opaque, and as grey as its row's number
	}
	own := func(c canvas, x, y, _ int) pixel { return c.at(x, y) }
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		got, err := apply(q, in, upright, own, 1)
		conformance.Must(t, err)
		for y := range in.Rect.Dy() {
			conformance.Equal(t, got.NRGBAAt(2, y), color.NRGBA{uint8(y), uint8(y), uint8(y), 255})
		}
	})
}

func TestTransparentColourDoesNotBleed(t *testing.T) {
	in, picture := filepath.Join(t.TempDir(), "half.png"), image.NewNRGBA(image.Rect(0, 0, 2, 1))
	picture.SetNRGBA(0, 0, color.NRGBA{255, 0, 0, 0})
	picture.SetNRGBA(1, 0, color.NRGBA{0, 255, 0, 255})
	conformance.Must(t, demo.Save(in, picture))
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		if got := filtered(t, q, in, "blur").RGBA64At(0, 0); got.R != 0 || got.A == 0 || got.G != got.A {
			t.Errorf("got %v, want faint green", got)
		}
	})
}

func TestPhotographOnItsSide(t *testing.T) {
	var file bytes.Buffer
	conformance.Must(t, jpeg.Encode(&file, step(16, 8), nil))
	// Orientation 6: the stored picture's left is the top.
	exif := "\xff\xe1\x00\x1eExif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"
	data, in := slices.Insert(file.Bytes(), 2, []byte(exif)...), filepath.Join(t.TempDir(), "photo.jpg")
	conformance.Must(t, os.WriteFile(in, data, 0o666))
	for n := range len(exif) {
		conformance.Equal(t, orientationOf(data[:n]), upright)
	}
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		got := filtered(t, q, in, "paint")
		if got.Rect != image.Rect(0, 0, 8, 16) || got.RGBA64At(0, 0).G >= got.RGBA64At(0, 15).G {
			t.Errorf("got a picture of %v, want a tall one that is dark at the top", got.Rect)
		}
	})
}

func TestBadInput(t *testing.T) {
	dir := t.TempDir()
	good, text := filepath.Join(dir, "good.png"), filepath.Join(dir, "notes.txt")
	conformance.Must(t, demo.Save(good, step(2, 2)))
	conformance.Must(t, os.WriteFile(text, []byte("no picture"), 0o666))
	for says, err := range map[string]error{
		"notes.txt":         run(nil, text, good, "blur", 1),
		"absent.png":        run(nil, filepath.Join(dir, "absent.png"), good, "blur", 1),
		"destroy the input": run(nil, good, good, "blur", 1),
		"blur, edges":       run(nil, good, text, "emboss", 1),
	} {
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got error %v, want one that says %q", err, says)
		}
	}
}
