package conformance

import (
	"math"
	"testing"
)

// Only memory bounds a length, and these take none.
func TestLengthsOfSlicesThatTakeNoMemory(t *testing.T) {
	for _, n := range []int{3, 1<<60 + 1, 1<<62 + 5, math.MaxInt} {
		huge, rows := make([]struct{}, n), [][]struct{}{make([]struct{}, n), nil, make([]struct{}, n/2, n)}
		Agree(t, 6, func(i int) (results [3][4]int) {
			for k, length := range [...]int{len(huge), len(rows[i%3]), cap(rows[i%3])} {
				results[k] = [4]int{(length + length) / 3, (length + 1) % 7, length * 4 >> 60}
				if length > 1<<61 {
					results[k][3] = 1
				}
			}
			return results
		})
	}
}
