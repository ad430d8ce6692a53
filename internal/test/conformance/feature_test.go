package conformance

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"runtime"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

func TestOptionalFeatures(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		narrow, wide := []float32{1}, []int64{1}
		_, _, line, _ := runtime.Caller(0)
		errs := map[sickle.Aspect]error{
			sickle.Float64:  q.For(1, func(i int) { narrow[i] = float32(float64(narrow[i])*0.1 + 1e-3) }),
			sickle.Atomic64: q.For(1, func(i int) { sickle.AtomicAdd(&wide[i], 1) }),
		}
		for i, aspect := range []sickle.Aspect{sickle.Float64, sickle.Atomic64} {
			if err, place := errs[aspect], fmt.Sprintf("feature_test.go:%d:", line+2+i); q.Device().Has(aspect) {
				Must(t, err)
			} else if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), place) {
				t.Errorf("without aspect %d: %v, want ErrUnsupported at %s", aspect, err, place)
			}
		}
		Must(t, q.For(1, func(i int) { narrow[i], wide[i] = 3, 1<<40 }))
		Equal(t, [2]int64{int64(narrow[0]), wide[0]}, [2]int64{3, 1 << 40})
	})
}

// Its parts overflow float32 on the way, and cancel.
func TestComplex64IsNoOptionalFeature(t *testing.T) {
	parts := []float32{0, -1.5, 1.5000001, 0x1p100, -0x1p-100, float32(math.Inf(1)), float32(math.NaN())}
	values := Table(49, func(i int) complex64 { return complex(parts[i%7], parts[i/7]) })
	Each(t, func(t *testing.T, q *sickle.Queue) {
		products, quotients := make([]complex64, 49*49), make([]complex64, 49*49)
		Must(t, q.For(len(products), func(i int) {
			products[i], quotients[i] = values[i%49]*values[i/49], values[i%49]/values[i/49]
		}))
		for i := range products {
			x, y := values[i%49], values[i/49]
			if got, want := fmt.Sprint(products[i]), fmt.Sprint(x*y); got != want {
				t.Fatalf("%v * %v = %s, want %s", x, y, got, want)
			}
			// arm64's Go fuses, which it need not, and that shows where a part cancels.
			fused := runtime.GOARCH == "arm64" && cmplx.Abs(complex128(quotients[i]-x/y)) < 1e-12*cmplx.Abs(complex128(x/y))
			if got, want := fmt.Sprint(quotients[i]), fmt.Sprint(x/y); got != want && !fused {
				t.Fatalf("%v / %v = %s, want %s", x, y, got, want)
			}
		}
	})
}
