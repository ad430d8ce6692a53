package variant

import (
	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/target"
)

// ErrNeedsLaunch is General's error for a kernel that calls a captured func
// value or interface, whose code only a launch can tell.
var ErrNeedsLaunch = link.ErrNeedsLaunch

// Refusal is code that cannot run on a device.
type Refusal = link.Refusal

// Check links the function as General does, only to find what cannot run.
func Check(program abi.Program, id uint64, dims int, t *target.Target) (err error) {
	defer catch(&err)
	_, err = (&link.Linker{Program: program, Target: t}).Link(link.Request{ID: id, Dims: dims})
	return err
}

// General links the function with that ID as the body of a launch, with no
// values at hand, and returns its fully checked, lowered form. dims is as in
// [Launch], and group is the size of a group, or zero for a usual one. Code that
// cannot run on a device gives a [*Refusal].
func General(program abi.Program, id uint64, dims int, group [3]int, t *target.Target) (lowered *opt.Lowered, err error) {
	defer catch(&err)
	linked, err := (&link.Linker{Program: program, Target: t}).Link(link.Request{ID: id, Dims: dims})
	if err != nil {
		return nil, err
	}
	count := [3]int{1, 1, 1}
	for d := range max(1, dims) {
		count[d] = 1 << 40
	}
	shape := opt.ShapeOf(count, group, t)
	form := newKernel(linked, nil).newForm(opt.Reshaping{}, linked.Func, dims)
	return opt.Lower(linked.Func, form.generalSpec(t, variantKey{shape: opt.Shape{Group: shape.Group}, offset: true}))
}
