package conformance

import (
	"image"
	"image/color"
	"testing"

	"github.com/sickle/sickle"
)

// The cpu device compiles these patterns on the assumption that a vector lies
// within a row. The sizes put the ends of rows at every place in a vector.

var rowWidths = []int{1, 15, 64, 100, 257}

func TestRowsOfFlatIndex(t *testing.T) {
	for _, width := range rowWidths {
		const height = 9
		cells := Table(width*height, func(i int) int32 { return int32(i * i % 1009) })
		Agree(t, len(cells), func(i int) (around [4]int32) {
			x, y := i%width, i/width
			around[0] = cells[y*width+(x+1)%width]
			around[1] = cells[(y+height-1)%height*width+(x+width-1)%width]
			around[2] = cells[y*width+max(x-2, 0)] - cells[y*width+min(x+2, width-1)]
			for k := range height {
				around[3] += cells[k*width+x] * cells[y*width+k%width]
			}
			return around
		})
	}
}

func TestChannelsOfPixels(t *testing.T) {
	const height = 3
	for _, width := range rowWidths {
		AgreeOnMemory(t, width*height, func() ([]uint8, func(int)) {
			pixels := Table(width*height, func(i int) color.RGBA { return color.RGBA{uint8(i), uint8(i * i), uint8(i * 7), uint8(i / 2)} })
			out := image.NewRGBA(image.Rect(1, 0, width, height)) // it ignores the first column
			return out.Pix, func(i int) {
				x, y := i%width, i/width
				left, far := pixels[y*width+max(x-1, 0)], pixels[int(pixels[i].G)%len(pixels)]
				out.SetRGBA(x, y, color.RGBA{left.B - far.G, left.G + far.B, left.R, far.A})
				if x > 0 && far.A%4 != 0 {
					own := out.Pix[out.PixOffset(x, y):]
					own[0], own[2] = own[2], own[0]+own[1]
				}
			}
		})
	}
}

func TestItemsThatWalkTheirOwnRows(t *testing.T) {
	t.Run("uint8", testOwnRows[uint8])
	t.Run("float32", testOwnRows[float32])
	t.Run("int64", testOwnRows[int64])
}

// Rows differ in length, and some items have none.
func testOwnRows[T uint8 | float32 | int64](t *testing.T) {
	const rows, pitch = 300, 47
	AgreeOnMemory(t, rows, func() ([]T, func(int)) {
		in, out := Table(rows*pitch, func(i int) T { return T(i * i % 101) }), make([]T, rows*pitch)
		return out, func(i int) {
			var sum T
			for k := range i * 7 % pitch {
				sum += in[i*pitch+k]
				out[i*pitch+k] = sum
			}
		}
	})
}

func TestRowsThatShareLoads(t *testing.T) {
	const depth = 7
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for _, height := range []int{64, 66, 67} {
			for _, width := range rowWidths[1:4] {
				a, b := Table(height*depth, func(i int) int32 { return int32(i % 13) }), Table(depth*width, func(i int) int32 { return int32(i % 17) })
				got := make([]int32, width*height)
				product := func(x, y int) (sum int32) {
					for k := range len(b) / width {
						sum += a[y*depth+k] * b[k*width+x]
					}
					return sum
				}
				body := func(x, y int) { got[y*width+x] = product(x, y) }
				Must(t, q.For2(width, height, body))
				Equal(t, got, Table(len(got), func(i int) int32 { return product(i%width, i/width) }))

				got = got[:len(got)-1]
				want := GoPanic(func() { body(width-1, height-1) })
				want.Item = sickle.Dim{X: width - 1, Y: height - 1}
				Equal(t, Panicked(t, q, q.For2(width, height, body)), want)
			}
		}
	})
}

// A lane may take several rows of a transposition, if their number divides the range.
func TestTranspositions(t *testing.T) {
	const width = 70
	for _, height := range []int{96, 68, 67} {
		in := Table(width*height, func(i int) int32 { return int32(i) })
		Each(t, func(t *testing.T, q *sickle.Queue) {
			out := make([]int32, len(in))
			Launched(t, q, q.For2(width, height, func(x, y int) { out[x*height+y] = in[y*width+x] }))
			Equal(t, out, Table(len(in), func(i int) int32 { return in[i%height*width+i/height] }))
		})
	}
}
