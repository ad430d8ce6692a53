package conformance

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

func TestBufferMovesBetweenPeers(t *testing.T) {
	for _, backend := range []string{"emu", "hip", "cuda"} {
		var queues []*sickle.Queue
		for _, d := range sickle.Devices() {
			if only := os.Getenv("SICKLE_DEVICE"); strings.HasPrefix(d.ID(), backend) && (only == "" || only == backend) {
				q := Open(t, d.ID())
				queues = append(queues, q)
			}
		}
		if len(queues) < 2 {
			continue
		}
		for _, hold := range []func(...any) (*sickle.Buffer, error){sickle.NewBuffer, sickle.NewDeepBuffer} {
			rows, first, second := [][]int32{make([]int32, 3000), make([]int32, 3000)}, queues[0], queues[1]
			b, err := hold(rows)
			Must(t, err)
			step := func(q *sickle.Queue, to, from int) error {
				return q.For(3000, func(i int) { rows[to][i] = rows[from][i] + 1 })
			}
			toHost := func() int64 { return first.Stats().BytesToHost + second.Stats().BytesToHost }
			before := toHost()
			Must(t, errors.Join(step(first, 1, 0), step(second, 0, 1), step(first, 1, 0), step(second, 0, 1)))
			if moved := toHost() - before; moved > 0 && backend != "cuda" { // whose cards may not reach each other
				t.Errorf("on %s, %d bytes went through the host", backend, moved)
			}
			Must(t, b.Close()) // both devices have the second row
			Equal(t, rows, [][]int32{slices.Repeat([]int32{4}, 3000), slices.Repeat([]int32{3}, 3000)})
		}
	}
}
