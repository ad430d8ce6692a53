package collective

import (
	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

// Prefix is the combination of the values before some point, of which there may be none.
type Prefix[T any] struct {
	Value T
	Valid bool
}

// Some is the prefix that is x.
func Some[T any](x T) Prefix[T] { return Prefix[T]{x, true} }

// Then combines the prefix with what follows it.
func (p Prefix[T]) Then(x T, op func(a, b T) T) T {
	if p.Valid {
		return op(p.Value, x)
	}
	return x
}

// Join is [Prefix.Then] for a second prefix.
func (p Prefix[T]) Join(next Prefix[T], op func(a, b T) T) Prefix[T] {
	value := p.Value
	if next.Valid {
		value = p.Then(next.Value, op)
	}
	return Prefix[T]{value, p.Valid || next.Valid}
}

// SubScan is the inclusive scan of lanes [first, end). Other lanes keep their x.
func SubScan[T any](it sickle.Item, x T, first, end int, op func(a, b T) T) T {
	const log2Widest = 6
	lane := Lane(it)
	for step := range log2Widest {
		if distance := 1 << step; distance < Width() {
			left := Shuffle(x, lane-distance)
			if lane >= first+distance && lane < end {
				x = op(left, x)
			}
		}
	}
	return x
}

// SubPrefix combines the x of the lanes before this one, and of all the first n lanes.
func SubPrefix[T any](it sickle.Item, x T, n int, op func(a, b T) T) (before Prefix[T], total T) {
	x = SubScan(it, x, 0, n, op)
	return Prefix[T]{Shuffle(x, Lane(it)-1), Lane(it) > 0}, Shuffle(x, n-1)
}

// AcrossSubs takes an x for each of the first n sub-groups, from its lane 0. It
// combines those before this item's sub-group, and all of them.
func AcrossSubs[T any](it sickle.Item, x T, n int, op func(a, b T) T) (before Prefix[T], total T) {
	totals := scratch[T](it, (Size(it)+Width()-1)/Width())
	sub, lane := Sub(it), Lane(it)
	if lane == 0 {
		totals[sub] = x
	}
	it.Barrier()
	if sub == 0 {
		// The first sub-group scans the totals in place, a row of lanes at a time.
		var carry Prefix[T]
		for row := 0; row < n; row += Width() {
			i := row + lane
			if i < n {
				x = totals[i]
			}
			x = SubScan(it, x, 0, n-row, op)
			if i < n {
				x = carry.Then(x, op)
				totals[i] = x
			}
			carry = Some(Shuffle(x, Width()-1))
		}
	}
	it.Barrier()
	before, total = Prefix[T]{totals[max(sub-1, 0)], sub > 0}, totals[n-1]
	it.Barrier()
	return before, total
}

// GroupPrefix combines the x of the items before this one, and of all the first
// n items. n is at least 1, and later items get no meaningful prefix.
func GroupPrefix[T any](it sickle.Item, x T, n int, op func(a, b T) T) (before Prefix[T], total T) {
	inSub, total := SubPrefix(it, x, Lanes(it, n), op)
	if Size(it) <= Width() {
		return inSub, total
	}
	before, total = AcrossSubs(it, total, (n+Width()-1)/Width(), op)
	if Index(it) < n {
		before = before.Join(inSub, op)
	}
	return before, total
}

// Total combines the x of all items.
func Total[T any](it sickle.Item, x T, op func(a, b T) T) T {
	if intrinsic.OnDevice() { // on host a barrier costs more than it would save
		if n := Size(it); Width() == 1 && n > pieces && n%pieces == 0 {
			return totalInPieces(it, x, op)
		}
	}
	_, total := GroupPrefix(it, x, Size(it), op)
	return total
}

// pieces is how many items work together where there are no sub-groups: a CPU's widest vector.
const pieces = 16

// totalInPieces has the first few items combine a piece of the values each. A
// piece is stored as a column, so that those items read a row at a time.
func totalInPieces[T any](it sickle.Item, x T, op func(a, b T) T) T {
	i, length := Index(it), Size(it)/pieces
	values := scratch[T](it, Size(it))
	values[i%length*pieces+i/length] = x
	it.Barrier()
	if i < pieces {
		piece := values[i]
		for row := 1; row < length; row++ {
			piece = op(piece, values[row*pieces+i])
		}
		values[i] = piece
	}
	it.Barrier()
	if i == 0 {
		total := values[0]
		for k := 1; k < pieces; k++ {
			total = op(total, values[k])
		}
		values[0] = total
	}
	it.Barrier()
	x = values[0]
	it.Barrier()
	return x
}
