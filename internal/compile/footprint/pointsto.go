package footprint

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
)

// Unbounded is the size of an object whose end is not known.
const Unbounded = math.MaxInt64

// maxObjectBytes ends the walk through such an object.
const maxObjectBytes = 1 << 40

// Pointee is what a pointer of the host's points to.
type Pointee struct {
	Elements bool  // it is a slice's or a string's data, with elements of Size bytes
	Size     int64 // may be Unbounded
	Flat     bool  // it lies in a slice without pointers
	// These are set for an interface's data word.
	TypeWord int64
	Type     reflect.Type
}

// Params tells what a kernel's pointer parameters are.
type Params interface {
	Pointee(param *ir.Value) Pointee
	// FuncID is that of the closure that a parameter points to.
	FuncID(param *ir.Value) int64
}

// PointsTo is an inclusion-based, flow-insensitive analysis of where each pointer can point.
// It is stale once the function changes.
type PointsTo struct {
	sets
	f        *ir.Func
	params   Params
	objects  []*object
	byOrigin map[identity]*object
	axes     map[axis]*axis
	cells    map[location]*cell
	targets  []*set             // by value ID; for a store, those of its address that it has been noted at
	classes  map[*object]uint16 // by root
	traces   map[codeLoad]*trace
	changed  bool

	// These hold for one pass over the function.
	derived map[derivation]*set
	loaded  map[*set]contents

	panicState *ir.Value // the one that stands for all
}

// Analyse analyses a kernel whose static calls are inlined.
func Analyse(f *ir.Func, params Params) *PointsTo {
	a := &PointsTo{sets: newSets(), f: f, params: params, byOrigin: map[identity]*object{}, axes: map[axis]*axis{},
		cells: map[location]*cell{}, targets: make([]*set, f.NumValues()), traces: map[codeLoad]*trace{}}
	for _, p := range f.Params[launch.NumInputs:] {
		if p.Type == ir.Ptr {
			to := params.Pointee(p)
			a.targets[p.ID] = a.only(a.start(object{identity: identity{origin: p}, space: ir.SpaceGlobal,
				elements: to.Elements, size: to.Size, flat: to.Elements && to.Flat, boxed: to.Type}))
		}
	}
	stored := make([]*set, f.NumValues()) // by store: the targets of its pointer that the cells have
	for a.changed = true; a.changed; {
		a.changed, a.derived, a.loaded = false, map[derivation]*set{}, map[*set]contents{}
		for v := range f.Values {
			if v.Type == ir.Ptr {
				found := a.visit(v) // never fewer than before
				a.targets[v.ID], a.changed = found, a.changed || found != a.targets[v.ID]
			} else if v.Op == ir.OpStore && (v.Args[1].Type == ir.Ptr || v.Access.Role.IsCode()) {
				a.store(v, stored[v.ID])
				stored[v.ID] = a.targets[v.Args[1].ID]
			}
		}
	}
	return a
}

// start is the first byte of the object with that origin.
func (a *PointsTo) start(o object) location {
	if a.byOrigin[o.identity] == nil {
		a.byOrigin[o.identity] = new(o)
		a.objects = append(a.objects, a.byOrigin[o.identity])
	}
	return location{object: a.byOrigin[o.identity]}
}

func (a *PointsTo) of(v *ir.Value) []location { return a.targets[v.ID].all() }

// visit returns a pointer's targets, as far as those of its operands are known.
func (a *PointsTo) visit(v *ir.Value) *set {
	var own object
	switch v.Op {
	case ir.OpAlloca, ir.OpAllocate:
		own = object{identity: identity{origin: v}, space: ir.SpacePrivate, elements: v.Op == ir.OpAllocate, size: v.Size}
	case ir.OpPanicState:
		a.panicState = cmp.Or(a.panicState, v)
		own = object{identity: identity{origin: a.panicState}, space: ir.SpacePrivate, size: ir.PanicStateBytes}
	case ir.OpData:
		own = object{identity: identity{origin: v}, space: ir.SpaceGlobal, flat: true}
	case ir.OpPhi, ir.OpSelect:
		var options []*set
		for _, option := range v.Options() {
			options = append(options, a.targets[option.ID])
		}
		return a.union(options...)
	case ir.OpOffset, ir.OpIndex:
		if v.Args[0].Is(launch.LocalBase) {
			return a.localArrays(v.Args[1])
		}
		return a.derive(v, a.moved)
	case ir.OpCast:
		return a.targets[v.Args[0].ID]
	case ir.OpMapTable:
		return a.apply(v, a.tableOf)
	case ir.OpBox, ir.OpUnbox, ir.OpCallee:
		return a.derive(v, a.viewed)
	case ir.OpLoad:
		return a.load(v)
	default:
		return nil
	}
	return a.only(a.start(own))
}

func (a *PointsTo) localArrays(offset *ir.Value) *set {
	var arrays []*set
	for _, leaf := range offset.Leaves() {
		arrays = append(arrays, a.only(a.start(object{identity: identity{origin: leaf}, space: ir.SpaceLocal, flat: true})))
	}
	return a.union(arrays...)
}

// step is where an op takes one target of its first operand, if anywhere.
type step func(location, *ir.Value) (location, bool)

func (a *PointsTo) apply(v *ir.Value, step step) *set {
	results := make([]*set, 0, 4)
	for _, l := range a.of(v.Args[0]) {
		if l, ok := step(l, v); ok {
			results = append(results, a.only(l))
		}
	}
	return a.union(results...)
}

// derivation is equal for values that take the same step from the same targets.
type derivation struct {
	from      *set
	op        ir.Op
	imm, size int64
}

// derive is apply for a step that depends on no more than that.
func (a *PointsTo) derive(v *ir.Value, step step) *set {
	if len(a.of(v.Args[0])) <= 1 {
		return a.apply(v, step)
	}
	key := derivation{a.targets[v.Args[0].ID], v.Op, v.Imm, v.Size}
	if _, ok := a.derived[key]; !ok {
		a.derived[key] = a.apply(v, step)
	}
	return a.derived[key]
}

// moved is where an OpOffset or an OpIndex takes a location. One that would
// leave its object belongs to a pointer of another type, on another path.
func (a *PointsTo) moved(l location, v *ir.Value) (location, bool) {
	switch {
	case l.flat:
		return l, true
	case v.Op == ir.OpOffset:
		l.offset += v.Imm
	case v.Imm == 0 || v.Size <= v.Imm: // a step along a slice stays on the axis that it came from
	case l.axis != nil && l.axis.Stride == v.Imm, l.axis == nil && l.elements && l.size == v.Imm: // a slice seen as an array
	case l.axis != nil && l.axis.Stride < v.Imm:
		return l, false
	default:
		key := axis{l.axis, Axis{v.Imm, v.Size / v.Imm}}
		if a.axes[key] == nil {
			a.axes[key] = new(key)
		}
		l.axis = a.axes[key]
	}
	return l, l.last() <= min(l.size, maxObjectBytes)
}

// viewed is what is left of a location once v has said what it is. A data word or a func value
// may point to things of many types, and no launch may follow a number of one as a pointer of another.
func (a *PointsTo) viewed(l location, v *ir.Value) (_ location, ok bool) {
	origin := l.origin
	switch {
	case v.Op == ir.OpBox:
		l.boxedAs = v.Imm
		return l, true
	case v.Op == ir.OpUnbox && l.boxedAs != 0:
		return location{l.object, l.offset, l.axis, 0}, l.boxedAs == v.Imm
	case v.Op == ir.OpUnbox && origin.Op == ir.OpParam:
		word := a.params.Pointee(origin).TypeWord
		return l, word == 0 || word == v.Imm
	case v.Op == ir.OpUnbox && origin.Op == ir.OpLoad && origin.Access.Role == ir.RoleBoxed && l.typeWord == 0:
		return a.start(object{identity: identity{origin, v.Imm, 0}, space: ir.SpaceGlobal, size: v.Size}), true
	case v.Op == ir.OpUnbox:
		return l, true
	case origin.Op == ir.OpParam:
		return l, a.params.FuncID(origin) == v.Imm
	case origin.Op == ir.OpLoad:
		closure := object{identity: identity{origin, l.typeWord, v.Imm}, space: ir.SpaceGlobal, size: Unbounded}
		return a.start(closure), l.funcID == 0 || l.funcID == v.Imm
	}
	return l, slices.Contains(l.funcIDs, v.Imm)
}
