package schedule

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/compile/pass"
)

// RowSharing is the schedule for a target whose lanes already run along X. It
// gives each lane an item of several rows, where those read the same memory, as
// the rows of a matrix product do, or neighbouring memory, as those of a
// transposition do. The number of rows must divide the range.
//
//	s += a[y][k] * b[k][x]    =>    t = b[k][x]; s0 += a[y][k] * t; s1 += a[y+1][k] * t
type RowSharing struct{ Rows int }

func (s RowSharing) String() string  { return fmt.Sprintf("%d rows a lane", s.Rows) }
func (RowSharing) Phase() pass.Phase { return pass.AfterHoisting }

// Apply implements [pass.Schedule].
func (s RowSharing) Apply(u *pass.Unit) error {
	if err := mayJam(u.Func); err != nil {
		return err
	} else if u.ForGroups() || u.Dims() < 2 || bits.OnesCount(uint(s.Rows)) != 1 || !u.Assume(s.divides(u)) {
		return errors.New("the rows are not a power of two that divides the range")
	}
	u.PerThread[1] = s.Rows
	defer opt.Simplify(u.Func)
	return jam(u.Func, 1, s.Rows, 1)
}

func (s RowSharing) divides(u *pass.Unit) pass.Answer {
	return u.KnownZero(launch.InputCount+1, int64(s.Rows)-1)
}

const transposedRows = 16

func chooseRowSharing(u *pass.Unit) pass.Schedule {
	if u.ForGroups() || u.Dims() < 2 || !u.Shape.Long[1] {
		notTiled(u, "the range has few rows")
		return nil
	} else if err := mayJam(u.Func); err != nil {
		notTiled(u, err.Error())
		return nil
	}
	f := u.Func.Clone()
	costs, rows := &u.Target.Costs, estimate(f, 1)
	most := costs.MostItems
	transposes := rows.divergent == 0 && !rows.loops && rows.streamsAcross(estimate(f, 0)) != nil
	if transposes { // each lane then uses the whole of a cache line at once
		most = transposedRows
	}
	if rows.divergent > 0 || !transposes && rows.shared < costs.WorthSharing*rows.total {
		notTiled(u, "neighbouring rows branch apart, or share little work")
		return nil
	}
	for s := (RowSharing{most}); s.Rows > 1; s.Rows /= 2 {
		if s.Rows*rows.size > costs.TileCode {
			continue
		} else if s.divides(u).Holds {
			return s
		}
		u.Miss(s.divides(u))
	}
	notTiled(u, "the code is large, or the number of rows is odd")
	return nil
}
