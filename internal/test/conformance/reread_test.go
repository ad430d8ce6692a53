package conformance

import (
	"testing"

	"github.com/sickle/sickle"
)

var rereadTable [8]int

// The host reads a variable for the kernel only where the kernel cannot write it, even if two reads then cancel out.
func TestVariablesReadAgainAfterAWriteByAnotherRoute(t *testing.T) {
	t.Run("an index", func(t *testing.T) {
		AgreeOnMemory(t, 1, func() ([]int, func(int)) {
			var table [8]int
			out := make([]int, 1)
			return out, func(i int) {
				was := table[0]
				table[i] += 2
				out[0] = table[0] - was
			}
		})
	})
	t.Run("a package variable", func(t *testing.T) {
		AgreeOnMemory(t, 1, func() ([]bool, func(int)) {
			out := make([]bool, 1)
			return out, func(i int) {
				was := rereadTable[0]
				rereadTable[i]++
				out[0] = rereadTable[0] != was
			}
		})
	})
	t.Run("a second pointer", func(t *testing.T) {
		AgreeOnMemory(t, 1, func() ([]int32, func(int)) {
			p, out := new(struct{ a, b int32 }), make([]int32, 1)
			alias := &p.b
			return out, func(int) {
				was := p.b
				*alias = 5
				out[0] = p.b ^ was
			}
		})
	})
	t.Run("a slice in memory", func(t *testing.T) {
		AgreeOnMemory(t, 1, func() ([]int, func(int)) {
			table, out := new([4]int), make([]int, 1)
			rows := [][]int{table[1:], nil}
			return out, func(i int) {
				was := table[1]
				sickle.AtomicAdd(&rows[i][0], 3)
				out[0] = table[1] - was
			}
		})
	})
	t.Run("until nothing changes", func(t *testing.T) {
		AgreeOnMemory(t, 1, func() (*[2]int, func(int)) {
			state := &[2]int{100, 0}
			return state, func(i int) {
				for {
					was := state[0]
					state[i] /= 2
					if state[0] == was {
						return
					}
				}
			}
		})
	})
}

func TestAVariableThatOnlyALaterLaunchWrites(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		read, other, out := new(int), new(int), make([]int, 1)
		for want, written := range []*int{other, read} {
			Must(t, q.For(1, func(int) {
				was := *read
				*written++
				out[0] = *read - was
			}))
			Equal(t, out[0], want)
		}
	})
}
