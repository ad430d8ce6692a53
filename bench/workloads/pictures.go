package workloads

// These workloads filter pictures.

import (
	"image"
	"image/color"

	"github.com/sickle/sickle/bench/work"
)

// sepia works on interleaved bytes, three to a pixel.
func sepia(w *work.Space) work.Job {
	n := w.Size(1<<26, 1<<24, 301)
	in, out := work.RandomInts[uint8](w, 3*n, 1), work.Zeros[uint8](w, 3*n)
	return work.LineJob(w, n, out, 6*n, func(i int) {
		r, g, b := int(in[3*i]), int(in[3*i+1]), int(in[3*i+2])
		out[3*i] = uint8(min(255, (393*r+769*g+189*b)/1000))
		out[3*i+1] = uint8(min(255, (349*r+686*g+168*b)/1000))
		out[3*i+2] = uint8(min(255, (272*r+534*g+131*b)/1000))
	})
}

func grey(w *work.Space) work.Job {
	n := w.Size(8192, 4096, 21)
	in, out := work.View[color.RGBA](work.RandomInts[uint32](w, n*n, 1)), work.Zeros[uint8](w, n*n)
	return work.GridJob(w, n, out, 5*n*n, func(x, y int) {
		c := in[y*n+x]
		out[y*n+x] = uint8(0.299*float32(c.R) + 0.587*float32(c.G) + 0.114*float32(c.B))
	})
}

func abs(x int) int {
	if x < 0 {
		return -x
	}
	return x
}

func sobel(w *work.Space) work.Job {
	n := w.Size(8192, 4096, 21)
	in, out := work.RandomInts[uint8](w, n*n, 1), work.Zeros[uint8](w, n*n)
	return work.GridJob(w, n, out, 2*n*n, func(x, y int) {
		if x == 0 || y == 0 || x == n-1 || y == n-1 {
			out[y*n+x] = 0
			return
		}
		at := func(dx, dy int) int { return int(in[(y+dy)*n+x+dx]) }
		gx := at(1, -1) + 2*at(1, 0) + at(1, 1) - at(-1, -1) - 2*at(-1, 0) - at(-1, 1)
		gy := at(-1, 1) + 2*at(0, 1) + at(1, 1) - at(-1, -1) - 2*at(0, -1) - at(1, -1)
		out[y*n+x] = uint8(min(255, abs(gx)+abs(gy)))
	})
}

// median sorts each pixel's 3 × 3 neighbourhood.
func median(w *work.Space) work.Job {
	n := w.Size(8192, 2048, 21)
	in, out := work.RandomInts[uint8](w, n*n, 1), work.Zeros[uint8](w, n*n)
	return work.GridJob(w, n, out, 2*n*n, func(x, y int) {
		var near [9]uint8
		for k := range near {
			near[k] = in[min(max(y+k/3-1, 0), n-1)*n+min(max(x+k%3-1, 0), n-1)]
		}
		for i := range 5 {
			for j := i + 1; j < 9; j++ {
				if near[j] < near[i] {
					near[i], near[j] = near[j], near[i]
				}
			}
		}
		out[y*n+x] = near[4]
	})
}

// blur is the horizontal half of a wide Gaussian filter.
func blur(w *work.Space) work.Job {
	n := w.Size(8192, 2048, 21)
	in, weights := work.RandomFloats[float32](w, n*n, 1), work.RandomFloats[float32](w, 21, 2)
	out := work.Zeros[float32](w, n*n)
	return work.GridJob(w, n, out, 8*n*n, func(x, y int) {
		var sum float32
		for k, weight := range weights {
			if from := x + k - len(weights)/2; from >= 0 && from < n {
				sum += weight * in[y*n+from]
			}
		}
		out[y*n+x] = sum
	})
}

// enlarge interpolates a picture to 4/3 of its size.
func enlarge(w *work.Space) work.Job {
	n := w.Size(8192, 4096, 20)
	m, scale := n*3/4, float32(0.75)
	in, out := work.RandomFloats[float32](w, m*m, 1), work.Zeros[float32](w, n*n)
	return work.GridJob(w, n, out, 4*(m*m+n*n), func(x, y int) {
		fx, fy := float32(x)*scale, float32(y)*scale
		x0, y0 := int(fx), int(fy)
		x1, y1 := min(x0+1, m-1), min(y0+1, m-1)
		tx, ty := fx-float32(x0), fy-float32(y0)
		top := in[y0*m+x0]*(1-tx) + in[y0*m+x1]*tx
		bottom := in[y1*m+x0]*(1-tx) + in[y1*m+x1]*tx
		out[y*n+x] = top*(1-ty) + bottom*ty
	})
}

// soften averages 3 × 3 pixels through package image's own methods.
func soften(w *work.Space) work.Job {
	n := w.Size(4096, 2048, 21)
	in := &image.RGBA{Pix: work.RandomInts[uint8](w, 4*n*n, 1), Stride: 4 * n, Rect: image.Rect(0, 0, n, n)}
	out := &image.RGBA{Pix: work.Zeros[uint8](w, 4*n*n), Stride: 4 * n, Rect: in.Rect}
	return work.GridJob(w, n, out.Pix, 8*n*n, func(x, y int) {
		var r, g, b int
		for dy := -1; dy <= 1; dy++ {
			for dx := -1; dx <= 1; dx++ {
				c := in.RGBAAt(x+dx, y+dy)
				r, g, b = r+int(c.R), g+int(c.G), b+int(c.B)
			}
		}
		out.SetRGBA(x, y, color.RGBA{uint8(r / 9), uint8(g / 9), uint8(b / 9), 255})
	})
}

// rotate turns a picture about its centre.
func rotate(w *work.Space) work.Job {
	n, sin, cos := w.Size(8192, 2048, 21), float32(0.5), float32(0.875)
	in, out := work.RandomFloats[float32](w, n*n, 1), work.Zeros[float32](w, n*n)
	return work.GridJob(w, n, out, 8*n*n, func(x, y int) {
		dx, dy := float32(x-n/2), float32(y-n/2)
		if u, v := n/2+int(cos*dx-sin*dy), n/2+int(sin*dx+cos*dy); u >= 0 && u < n && v >= 0 && v < n {
			out[y*n+x] = in[v*n+u]
		} else {
			out[y*n+x] = 0
		}
	})
}

// gamma maps bytes through a table.
func gamma(w *work.Space) work.Job {
	n := w.Size(1<<28+5, 1<<24, 301)
	in, table, out := work.RandomInts[uint8](w, n, 1), work.RandomInts[uint8](w, 256, 2), work.Zeros[uint8](w, n)
	return work.LineJob(w, n, out, 2*n, func(i int) { out[i] = table[in[i]] })
}
