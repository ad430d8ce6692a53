package capture

import (
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
)

// checkGuards adds the types and functions that the kernel would meet outside images, and was not linked for.
func (call *Call) checkGuards(missed link.Profile) (_ link.Profile, err error) {
	if call.Kernel.Missed != nil || call.Recalled != nil {
		return call.Kernel.Missed, nil
	}
	for r := 0; r < len(call.Regions) && err == nil; r++ {
		if o := call.objects[r]; o.Guards != nil && !call.Regions[r].isInImage() {
			missed, err = checkGuardsIn(missed, o, call.Regions[r].Span)
		}
	}
	return missed, err
}

func checkGuardsIn(missed link.Profile, o *footprint.Object, s Span) (link.Profile, error) {
	for i := range o.Guards {
		g := &o.Guards[i]
		for at := range placesIn(o, s.Bytes, &g.Field) {
			code, err := guardedCode(g, unsafe.Add(s.Ptr, at))
			if err != nil {
				return nil, err
			}
			if _, known := slices.BinarySearch(g.Known, code); code != 0 && !known {
				missed.Add(link.SourceOf(g), code)
			}
		}
	}
	return missed, nil
}

// guardedCode is what a guard finds in the interface or the closure at p. It is 0 if there is nothing to know.
func guardedCode(g *footprint.Guard, p unsafe.Pointer) (int64, error) {
	if g.Site == 0 {
		if g.Role == ir.RoleCode && abi.Unbound(p) != p {
			return 0, nil // a bound closure holds its ID
		}
		return *(*int64)(p), nil
	}
	code := link.CodeAt(p, g.Role)
	if code == link.Unbound {
		return 0, link.NoDeviceCode(p)
	}
	return code, nil
}
