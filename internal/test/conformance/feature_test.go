package conformance

import (
	"errors"
	"fmt"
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
