package opencl

import "slices"

// properties reads what a device says of itself, and keeps the first error.
type properties struct {
	id           uintptr
	major, minor int
	extensions   []string
	err          error
}

func (p *properties) note(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *properties) number(name uintptr) int64 {
	x, err := number(cl.getDeviceInfo, p.id, name)
	p.note(err)
	return int64(x)
}

// optional is a number that a driver need not know, and is then 0.
func (p *properties) optional(name uintptr) int64 {
	if x, err := number(cl.getDeviceInfo, p.id, name); err == nil {
		return int64(x)
	}
	return 0
}

func (p *properties) text(name uintptr) string {
	s, err := text(cl.getDeviceInfo, p.id, name)
	p.note(err)
	return s
}

func (p *properties) sizes(name uintptr) []int {
	sizes, err := list[int](cl.getDeviceInfo, p.id, name)
	p.note(err)
	return sizes
}

func (p *properties) has(extension string) bool { return slices.Contains(p.extensions, extension) }

func (p *properties) atLeast(major, minor int) bool {
	return p.major > major || p.major == major && p.minor >= minor
}

// unusable says why Go's kernels cannot run on the device, if they cannot.
func (p *properties) unusable() string {
	const ieee = fpInfNan | fpRoundToNearest
	switch {
	case !p.atLeast(1, 2):
		return "is older than OpenCL 1.2"
	case p.number(deviceAvailable) == 0:
		return "is not available"
	case p.number(deviceCompilerAvailable) == 0:
		return "has no compiler"
	case p.number(deviceEndianLittle) == 0:
		return "is big-endian"
	case p.text(deviceProfile) != "FULL_PROFILE" && !p.has("cles_khr_int64"):
		return "has no 64-bit integers"
	case p.number(deviceSingleFPConfig)&ieee != ieee:
		return "lacks float32 infinities or rounding to nearest"
	}
	return ""
}
