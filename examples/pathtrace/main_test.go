package main

import (
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

// White things under an even sky neither add light nor take it, so they vanish.
func TestWhiteSceneLooksLikeItsSky(t *testing.T) {
	white, grey := vec{1, 1, 1}, vec{0.5, 0.5, 0.5}
	s := marbles()
	var spheres []*sphere
	for _, m := range []material{matt, metal, glass} {
		spheres = append(spheres, &sphere{ball{vec{2.2 * float32(int(m)-1), 1, 0}, 1}, white, m})
	}
	s.shapes, s.horizon, s.zenith = []shape{&floor{white, white}, tree(spheres, true)}, grey, grey
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		picture, err := render(q, s, 24, 12, 10)
		conformance.Must(t, err)
		const want = 186 // 255 * 0.5^(1/2.2)
		sum := 0
		for i := 0; i < len(picture.Pix); i += 4 {
			sum += int(picture.Pix[i])
		}
		// A few paths are cut off, and count as black.
		if mean := float64(sum) / (24 * 12); mean < want-2 || mean > want {
			t.Errorf("the mean level is %g, want about %d", mean, want)
		}
	})
}

func TestTrace(t *testing.T) {
	s := marbles()
	got, found := s.trace(ray{vec{0, 5, 0}, vec{0, -1, 0}})
	conformance.Equal(t, got, hit{3, vec{0, 1, 0}, vec{1, 1, 1}, glass})
	if _, above := s.trace(ray{vec{0, 5, 0}, vec{0, 1, 0}}); !found || above {
		t.Errorf("found a surface below: %v; above: %v", found, above)
	}
}
