package fusion

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/sickle/sickle/internal/compile/fuse"
	"github.com/sickle/sickle/internal/compile/launch"
)

// wiring is the plan of a run's kernel. Parts share the parameters that hold the same slice, and those
// from which they compute indexes and that are equal, so that the optimiser sees which addresses are.
type wiring struct {
	plan        fuse.Plan
	key         []byte // tells the plan from every other
	sharedBytes int64  // that a part finds in registers

	numbers []int // of the fused parameters: for each use, its pointer's and its length's or 0
	indexes []int // the fused parameters that are in patterns
}

// wire fills the wiring, and the fused launch.
func (r *Run) wire() {
	p := &r.plan
	p.Parts, p.Params, p.Shared, p.Strides = p.Parts[:0], p.Params[:0], p.Shared[:0], p.Strides[:0]
	r.key, r.numbers, r.indexes, r.sharedBytes = r.key[:0], r.numbers[:0], r.indexes[:0], 0

	leader := cmp.Or(r.shaped, r.launches[0])
	r.Request, p.Kind = leader.Request, leader.Request.Kind
	r.Request.Reassociate = r.looping != nil && r.looping.Request.Reassociate
	r.Params = append(r.Params[:0], leader.Params[:launch.NumInputs]...)
	uses, flattens := 0, false
	for _, l := range r.launches {
		r.wirePart(l, uses)
		uses, flattens = uses+len(l.Extents), flattens || l.Request.Kind != p.Kind
	}
	if flattens {
		r.wireStrides()
	}
	for _, numbers := range [][]int{p.Params, p.Strides} {
		for _, n := range numbers {
			r.key = append(r.key, byte(n))
		}
	}
	for _, pair := range p.Shared {
		r.key = append(r.key, byte(pair[0]), byte(pair[1]))
	}
	r.key = append(r.key, byte(len(r.launches)))
}

// wirePart adds a launch whose uses start at that number.
func (r *Run) wirePart(l *Launch, firstUse int) {
	p, part := &r.plan, l.Part
	p.Parts, r.key = append(p.Parts, part.Part), binary.LittleEndian.AppendUint32(r.key, part.id)
	first := len(p.Params)
	p.Params = append(p.Params, make([]int, part.ownParams())...)
	number := func(param int) *int { return &p.Params[first+param-launch.NumInputs] }

	for i, slice := range part.slices {
		if twin := r.shareMemory(firstUse+i, firstUse); twin >= 0 {
			*number(slice.data) = r.numbers[2*twin]
			if slice.length != 0 {
				*number(slice.length) = r.numbers[2*twin+1]
			}
		}
	}
	earlier := len(r.indexes)
	for param := launch.NumInputs; param < len(part.Func.Params); param++ {
		switch n := number(param); {
		case *n != 0:
		case part.Indexes[param]:
			*n = r.indexParam(l.Params[param], earlier)
		default:
			*n = r.newParam(l.Params[param])
		}
	}
	for _, slice := range part.slices {
		r.numbers = append(r.numbers, *number(slice.data), 0)
		if slice.length != 0 {
			r.numbers[len(r.numbers)-1] = *number(slice.length)
		}
	}
}

// shareMemory lists the earlier uses that may be a use's memory. It returns one
// before firstUse that is the very same slice, or -1.
func (r *Run) shareMemory(j, firstUse int) (twin int) {
	v := &r.uses[j]
	twin = -1
	for i := range j {
		u := &r.uses[i]
		isTwin := twin < 0 && i < firstUse && u.isSameSlice(v)
		if isTwin {
			twin, r.sharedBytes = i, r.sharedBytes+v.Bytes
		}
		if isTwin || u.conflicts(v) {
			r.plan.Shared = append(r.plan.Shared, [2]int{i, j})
		}
	}
	return twin
}

func (u *use) isSameSlice(v *use) bool {
	return u.Extent == v.Extent && u.Bytes > 0 && u.elementBytes() > 0 && u.elementBytes() == v.elementBytes()
}

func (u *use) elementBytes() int64 { return u.launch.Part.slices[u.object].elementBytes }

func (r *Run) newParam(value int64) int {
	r.Params = append(r.Params, value)
	return len(r.Params) - 1
}

// indexParam returns one of the first so many index parameters that has the value, or else a new one.
func (r *Run) indexParam(value int64, among int) int {
	if i := slices.IndexFunc(r.indexes[:among], func(n int) bool { return r.Params[n] == value }); i >= 0 {
		return r.indexes[i]
	}
	r.indexes = append(r.indexes, r.newParam(value))
	return len(r.Params) - 1
}

func (r *Run) wireStrides() {
	var strides [3]int64
	stride := int64(1)
	for _, d := range r.order {
		strides[d], stride = stride, stride*int64(r.Request.Count[d])
	}
	for _, stride := range strides[:r.plan.Kind.Dims()] {
		number := 0
		if stride != 1 {
			number = r.indexParam(stride, len(r.indexes))
		}
		r.plan.Strides = append(r.plan.Strides, number)
	}
}
