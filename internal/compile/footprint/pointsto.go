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
	f        *ir.Func
	params   Params
	objects  []*object
	byOrigin map[identity]*object
	axes     map[axis]*axis
	targets  [][]location       // by value ID
	classes  map[*object]uint16 // by root
	changed  bool

	panicState *ir.Value // the one that stands for all
}

// Analyse analyses a kernel whose static calls are inlined.
func Analyse(f *ir.Func, params Params) *PointsTo {
	a := &PointsTo{f: f, params: params, byOrigin: map[identity]*object{}, axes: map[axis]*axis{},
		targets: make([][]location, f.NumValues())}
	for _, p := range f.Params[launch.NumInputs:] {
		if p.Type == ir.Ptr {
			to := params.Pointee(p)
			a.include(p, a.start(object{identity: identity{origin: p}, space: ir.SpaceGlobal,
				elements: to.Elements, size: to.Size, flat: to.Elements && to.Flat, boxed: to.Type}))
		}
	}
	for a.changed = true; a.changed; {
		a.changed = false
		for v := range f.Values {
			if v.Type == ir.Ptr || v.Op == ir.OpStore && (v.Args[1].Type == ir.Ptr || v.Access.Role.IsCode()) {
				a.visit(v)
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

func (a *PointsTo) of(v *ir.Value) []location { return a.targets[v.ID] }

func (a *PointsTo) include(v *ir.Value, locations ...location) {
	for _, l := range locations {
		if !slices.Contains(a.targets[v.ID], l) {
			a.targets[v.ID], a.changed = append(a.targets[v.ID], l), true
		}
	}
}

func (a *PointsTo) visit(v *ir.Value) {
	switch v.Op {
	case ir.OpAlloca:
		a.include(v, a.start(object{identity: identity{origin: v}, space: ir.SpacePrivate, size: v.Size}))
	case ir.OpAllocate:
		a.include(v, a.start(object{identity: identity{origin: v}, space: ir.SpacePrivate, elements: true, size: v.Size}))
	case ir.OpPanicState:
		a.panicState = cmp.Or(a.panicState, v)
		a.include(v, a.start(object{identity: identity{origin: a.panicState}, space: ir.SpacePrivate, size: ir.PanicStateBytes}))
	case ir.OpData:
		a.include(v, a.start(object{identity: identity{origin: v}, space: ir.SpaceGlobal, flat: true}))
	case ir.OpPhi, ir.OpSelect:
		for _, option := range v.Options() {
			a.include(v, a.of(option)...)
		}
	case ir.OpOffset, ir.OpIndex:
		if v.Args[0].Is(launch.LocalBase) {
			for _, offset := range v.Args[1].Leaves() {
				a.include(v, a.start(object{identity: identity{origin: offset}, space: ir.SpaceLocal, flat: true}))
			}
		}
		a.derive(v, a.moved)
	case ir.OpCast:
		a.include(v, a.of(v.Args[0])...)
	case ir.OpMapTable:
		a.derive(v, a.tableOf)
	case ir.OpBox, ir.OpUnbox, ir.OpCallee:
		a.derive(v, a.viewed)
	case ir.OpStore:
		for _, l := range a.of(v.Args[0]) {
			if s := (storedPointer{l, v}); l.space == ir.SpacePrivate && !slices.Contains(l.stored, s) {
				l.stored, a.changed = append(l.stored, s), true
			}
		}
	case ir.OpLoad:
		for _, l := range a.of(v.Args[0]) {
			a.load(v, l)
		}
	}
}

// derive gives v what step makes of each target of its first operand.
func (a *PointsTo) derive(v *ir.Value, step func(location, *ir.Value) (location, bool)) {
	for _, l := range a.of(v.Args[0]) {
		if l, ok := step(l, v); ok {
			a.include(v, l)
		}
	}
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
	return l, slices.ContainsFunc(l.stored, func(s storedPointer) bool {
		return s.store.Access.Role == ir.RoleCode && s.store.Args[1].Is(v.Imm)
	})
}

func (a *PointsTo) load(v *ir.Value, l location) {
	if l.space == ir.SpacePrivate {
		for _, s := range l.stored {
			if s.at.mayEqual(l) {
				a.include(v, a.of(s.store.Args[1])...)
			}
		}
	} else if l.holds(v) {
		o := object{identity: identity{origin: v}, space: ir.SpaceGlobal, size: v.Size}
		if v.Access.Role == ir.RoleFunc {
			o.size = Unbounded
		}
		o.elements = v.Access.Role == ir.RoleElements
		o.flat = o.elements && v.Access.Flags&ir.Nested == 0
		a.include(v, a.start(o))
	}
}
