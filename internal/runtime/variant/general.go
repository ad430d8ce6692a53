package variant

import (
	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/compile/schedule"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/target"
)

// General links a request that has no values at hand, and returns
// its fully checked, lowered form. group is the size of a group, or zero for a
// usual one. Its errors are those of [link.Linker.Link], and of what the target lacks.
func General(program abi.Program, request link.Request, group [3]int, t *target.Target) (_ *launch.Lowered, err error) {
	defer ir.CatchBug(&err)
	linked, err := (&link.Linker{Program: program, Target: t}).Link(request)
	if err != nil {
		return nil, err
	}
	count, dims := [3]int{1, 1, 1}, request.Kind.Dims()
	if request.Kind == ir.ForGroups { // a size that is not known is taken to be one row
		dims = 1
	}
	for d := range dims {
		count[d] = 1 << 40
	}
	shape := launch.Shape{Group: schedule.ShapeOf(count, group, t).Group}
	form := (&kernel{Kernel: linked, target: t}).newForm(arrangement{}, linked.Func)
	return compile.Lower(linked.Func, form.generalSpec(key{options{offset: true}, shape}), compile.Options{})
}
