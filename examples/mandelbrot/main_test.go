package main

import (
	"image/color"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestDraw(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		// A pixel is 0.1 wide, and the origin is at (24, 12).
		picture, err := draw(q, 36, 24, 50)
		conformance.Must(t, err)
		for x := range 36 {
			// On the real axis the set is the interval from -2 to 1/4.
			inside := picture.RGBAAt(x, 12) == color.RGBA{A: 255}
			if want := 4 < x && x <= 26; x != 4 && inside != want {
				t.Errorf("pixel %d of the real axis: inside is %v", x, inside)
			}
		}
	})
}
