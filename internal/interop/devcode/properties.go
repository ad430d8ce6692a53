package devcode

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
)

// Properties are what DPC++ says of an image, as far as they change how its kernels are launched.
// Their names and forms are those of PropertySets.md in Intel's LLVM.
type Properties struct {
	aspects      []uint32 // that the device must have
	groupSize    [3]int   // that all its kernels require
	subGroupSize int
	conventions  map[string]*Convention
}

// Convention is how one kernel is launched. The zero value changes nothing.
type Convention struct {
	// Removed has an element for each argument in the source, if the compiler has looked for unused ones.
	Removed []bool
	// Scratch is 1 more than the number of a parameter that the compiler added for the group's scratch memory, or 0.
	Scratch int

	GroupSize, mostGroupSize [3]int // zero where there is no limit
	mostItems                int
}

// ConventionOf returns that of a kernel.
func (p *Properties) ConventionOf(kernel string) (c Convention) {
	if own := p.conventions[kernel]; own != nil {
		c = *own
	}
	if c.GroupSize == [3]int{} {
		c.GroupSize = p.groupSize
	}
	return c
}

func (p *Properties) convention(kernel string) *Convention {
	if p.conventions == nil {
		p.conventions = map[string]*Convention{}
	}
	if p.conventions[kernel] == nil {
		p.conventions[kernel] = new(Convention)
	}
	return p.conventions[kernel]
}

// add takes a number of 4 bytes, or an array, which starts with 8 bytes that count its bits.
func (p *Properties) add(set, key string, value []byte) error {
	bits := uint64(32)
	if len(value) >= 8 {
		bits, value = le.Uint64(value), value[8:]
	}
	kernel, tag, _ := strings.Cut(key, "@")
	switch set {
	case "SYCL/kernel param opt":
		if bits > 8*uint64(len(value)) {
			return fmt.Errorf("the mask of %s's removed arguments is truncated", key)
		}
		removed := make([]bool, bits)
		for i := range removed {
			removed[i] = value[i/8]>>(i%8)&1 != 0
		}
		p.convention(key).Removed = removed
	case "SYCL/implicit local arg":
		p.convention(key).Scratch = 1 + sizeOf(value, 4, 0)[0]
	case "SYCL/program metadata":
		switch tag {
		case "reqd_work_group_size":
			p.convention(kernel).GroupSize = sizeOf(value, 4, 1)
		case "max_work_group_size":
			p.convention(kernel).mostGroupSize = sizeOf(value, 4, 0)
		case "max_linear_work_group_size":
			p.convention(kernel).mostItems = sizeOf(value, 8, 0)[0]
		}
	case "SYCL/device requirements":
		switch key {
		case "aspects":
			for ; len(value) >= 4; value = value[4:] {
				p.aspects = append(p.aspects, le.Uint32(value))
			}
		case "reqd_work_group_size_uint64_t":
			p.groupSize = sizeOf(value, 8, 1)
		case "reqd_work_group_size":
			p.groupSize = sizeOf(value, 4, 1)
		case "reqd_sub_group_size":
			p.subGroupSize = sizeOf(value, 4, 0)[0]
		}
	}
	return nil
}

// sizeOf reads the low halves of up to three numbers of some width.
func sizeOf(value []byte, width, missing int) [3]int {
	size := [3]int{missing, missing, missing}
	for i := range min(len(size), len(value)/width) {
		size[i] = int(le.Uint32(value[i*width:]))
	}
	return size
}

// These are the values of sycl::aspect that a device's Info can answer for. The driver judges the rest.
const (
	aspectCPU      = 1
	aspectGPU      = 2
	aspectFP64     = 6
	aspectAtomic64 = 28
)

// Fits says why a device cannot run the image, if the image's requirements tell.
func (m *Image) Fits(info *plugin.Info) error {
	for _, need := range []struct {
		aspect uint32
		name   string
		has    bool
	}{
		{aspectCPU, "cpu", info.Kind != plugin.GPU}, // OpenCL's are of the kind Other
		{aspectGPU, "gpu", info.Kind == plugin.GPU},
		{aspectFP64, "fp64", info.Target.Float64},
		{aspectAtomic64, "atomic64", info.Target.Atomic64},
	} {
		if !need.has && slices.Contains(m.aspects, need.aspect) {
			return fmt.Errorf("it needs the aspect %s: %w", need.name, errors.ErrUnsupported)
		}
	}
	// Other devices have several sizes, and their drivers refuse to build for one that they lack.
	hasOneSize := m.Format != plugin.SPIRV && m.Format <= plugin.CodeObject
	if want := m.subGroupSize; hasOneSize && want != 0 && want != info.Target.SubGroupSize {
		return fmt.Errorf("it needs sub-groups of %d, not %d: %w", want, info.Target.SubGroupSize, errors.ErrUnsupported)
	}
	return nil
}

// CheckGroup checks a group's size against the kernel's limits.
func (c *Convention) CheckGroup(size [3]int) error {
	for i, most := range c.mostGroupSize {
		if most != 0 && size[i] > most {
			return fmt.Errorf("it takes groups of at most %d in dimension %c, not %d", most, "XYZ"[i], size[i])
		}
	}
	if items := size[0] * size[1] * size[2]; c.mostItems != 0 && items > c.mostItems {
		return fmt.Errorf("it takes groups of at most %d items, not %d", c.mostItems, items)
	}
	return nil
}

// Arguments is how many a kernel with so many parameters has in its source.
func (c *Convention) Arguments(params int) int {
	if c.Scratch > 0 {
		params--
	}
	for _, removed := range c.Removed {
		if removed {
			params++
		}
	}
	return params
}

// Arrange turns the arguments of a kernel's source into those of its code.
func Arrange[T any](c *Convention, args []T, scratch T) (kept []T) {
	for i, a := range args {
		if i >= len(c.Removed) || !c.Removed[i] {
			kept = append(kept, a)
		}
	}
	if c.Scratch > 0 {
		return slices.Insert(kept, min(c.Scratch-1, len(kept)), scratch)
	}
	return kept
}
