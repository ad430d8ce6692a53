package capture

import "unsafe"

// Params appends the words of the kernel's parameters, once the regions have their addresses.
func (call *Call) Params(words []int64) []int64 {
	k := call.Kernel
	words = append(words, call.params...)
	params := words[len(words)-len(call.params):]
	if k.ComparesPointers {
		for _, param := range call.entry.pointers {
			params[param] = int64(call.translate(call.slots[k.ParamSlot(param)].Ptr, -1))
		}
	}
	for r := 0; r < len(call.Regions) && call.objects[r].Param != nil; r++ {
		o := call.objects[r]
		params[o.Param.Imm] = int64(call.Regions[r].Addr) - o.Start
	}
	call.setMapParams(params)
	call.summarise(params)
	return words
}

// Interfaces calls f for each interface that the launch captured, with the parameter that holds its data word.
func (call *Call) Interfaces(f func(x any, typeWord uint64, param int)) {
	call.Kernel.Interfaces(call.slots, f)
}

// Patched is the device's value for a patch, once the regions have their addresses.
func (call *Call) Patched(p Patch) uint64 { return call.translate(p.pointer, p.target) }

// translate is the device's address for a pointer whose target has that
// region. If it has none, the kernel at most compares it.
func (call *Call) translate(p unsafe.Pointer, region int) uint64 {
	if region < 0 && !call.InPlace && (len(call.gates) > 0 || call.Kernel.ComparesPointers) {
		if address, ok := call.inImage(p); ok {
			return address
		}
	}
	if region < 0 && call.Kernel.ComparesPointers {
		region = call.regionAt(uintptr(p))
	}
	if region < 0 {
		return uint64(uintptr(p))
	}
	r := &call.Regions[region]
	return r.Addr + uint64(uintptr(p)-r.HostAddress())
}

// Extent is a range of a device's addresses.
type Extent struct {
	Addr  uint64
	Bytes int64
}

// Overlaps is false if either is empty.
func (e Extent) Overlaps(o Extent) bool {
	return max(e.Addr, o.Addr) < min(e.Addr+uint64(e.Bytes), o.Addr+uint64(o.Bytes))
}

// Extents appends one for each object of a kernel that follows no pointers, once the regions have their addresses.
func (call *Call) Extents(all []Extent) []Extent {
	next := 0
	for i := range call.Kernel.Objects {
		var e Extent
		if next < len(call.Regions) && call.objects[next] == &call.Kernel.Objects[i] {
			e = Extent{call.Regions[next].Addr, call.Regions[next].Bytes}
			next++
		}
		all = append(all, e)
	}
	return all
}
