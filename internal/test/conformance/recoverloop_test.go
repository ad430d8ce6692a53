package conformance

import "testing"

// Each panic's record and value must be reused, or these many would not fit the heap.
func TestManyRecoveredPanics(t *testing.T) {
	const turns = 5000
	x := Table(3, func(i int) int { return i + 1 })
	sumOver := func(i int) (sum int) {
		for k := range turns + i {
			func() {
				defer func() {
					if n, ok := recover().(int); ok {
						sum += n
					}
					sum++
				}()
				if k%2 == 0 {
					panic(k + 1000)
				}
				sum += x[k]
			}()
		}
		return sum
	}
	Agree(t, 2, sumOver)
	Agree(t, 2, func(i int) int { return sumOver(i) + pathsTo(5+i) }) // recursion keeps the panic's state in memory
}

func pathsTo(n int) int {
	if n < 2 {
		return 1
	}
	return 3*pathsTo(n-1) - pathsTo(n-2)
}
