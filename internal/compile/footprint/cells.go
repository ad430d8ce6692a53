package footprint

import (
	"iter"
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// cell is a location in one of the item's variables where pointers or codes are stored.
type cell struct {
	at     location
	values []*ir.Value // those
	// The targets of the pointers are the union of these, which the next load forms.
	targets []*set
}

// cellsAt yields the cells that may share an address with l.
func cellsAt(l location) iter.Seq[*cell] {
	return func(yield func(*cell) bool) {
		for _, c := range l.cells {
			if c.at.mayEqual(l) && !yield(c) {
				return
			}
		}
	}
}

// store notes a store in the cells that it may write. Its value had the targets old when it was last noted.
func (a *PointsTo) store(v *ir.Value, old *set) {
	value, noted, address := v.Args[1], a.of(v), a.targets[v.Args[0].ID]
	if address == a.targets[v.ID] && a.targets[value.ID] == old {
		return
	}
	a.targets[v.ID], a.changed = address, true
	for _, l := range address.all() {
		isNew := len(noted) == 0 || noted[0] != l // both lists are in one order
		if !isNew {
			noted = noted[1:]
		}
		if l.space != ir.SpacePrivate {
			continue
		}
		c := a.cells[l]
		if c == nil {
			c = &cell{at: l}
			a.cells[l], l.cells = c, append(l.cells, c)
		}
		c.targets = append(c.targets, a.targets[value.ID])
		if isNew {
			c.values = append(c.values, value)
		}
		if isNew && v.Access.Role == ir.RoleCode && value.IsConst() {
			l.funcIDs = append(l.funcIDs, value.Imm)
		}
	}
}

// contents is what a load from some locations can give.
type contents struct {
	stored *set       // the targets of what the item stores in those of its variables
	others []location // the rest of them
}

func (a *PointsTo) contentsOf(address *set) (found contents) {
	if found, ok := a.loaded[address]; ok {
		return found
	}
	var stored []*set
	for _, l := range address.all() {
		if l.space != ir.SpacePrivate && l.fitsWord() {
			found.others = append(found.others, l)
		}
		for c := range cellsAt(l) {
			targets := a.union(c.targets...)
			c.targets, stored = append(c.targets[:0], targets), append(stored, targets)
		}
	}
	found.stored = a.union(stored...)
	if len(address.all()) > 1 || len(found.stored.all()) > manyTargets {
		a.loaded[address] = found
	}
	return found
}

// manyTargets is where a cell's later stores start to wait for the next pass. Until then a load
// sees each at once, so that a chain of stores and loads takes one pass.
const manyTargets = 16

func (a *PointsTo) load(v *ir.Value) *set {
	found := a.contentsOf(a.targets[v.Args[0].ID])
	if !slices.ContainsFunc(found.others, func(l location) bool { return l.holds(v) }) {
		return found.stored
	}
	o := object{identity: identity{origin: v}, space: ir.SpaceGlobal, size: v.Size}
	if v.Access.Role == ir.RoleFunc {
		o.size = Unbounded
	}
	o.elements = v.Access.Role == ir.RoleElements
	o.flat = o.elements && v.Access.Flags&ir.Nested == 0
	return a.union(found.stored, a.only(a.start(o)))
}
