package devcode

import (
	"bytes"
	"errors"
	"fmt"
	"structs"
	"unsafe"

	"github.com/sickle/sickle/internal/abi/image"
	"github.com/sickle/sickle/internal/plugin/sys/cstring"
)

// syclDescriptor is __sycl.tgt_bin_desc.
type syclDescriptor struct {
	_              structs.HostLayout
	version, count uint16
	images         *syclImageStart
	_              span[offloadEntry] // the host's entries
}

// syclImage is __sycl.tgt_device_image. Before version 3, DPC++'s has a manifest in the middle.
type syclImage[Manifest any] struct {
	syclImageStart
	_ Manifest
	syclImageEnd
}

type syclImageStart struct {
	_                                   structs.HostLayout
	version                             uint16
	_, _                                uint8 // the kinds of offloading and of image
	triple, compileOptions, linkOptions *byte
}

type syclImageEnd struct {
	code       span[byte]
	entries    span[offloadEntry]
	properties span[propertySet]
}

// offloadEntry is llvm::offloading::EntryTy.
type offloadEntry struct {
	_             structs.HostLayout
	reserved      uint64
	version, kind uint16
	_             uint32 // flags
	_             uint64 // address
	name          *byte
	_             [3]uint64 // size, data, second address
}

// oldOffloadEntry is what it was before LLVM 20.
type oldOffloadEntry struct {
	_    structs.HostLayout
	_    uint64 // address
	name *byte
	_    [2]uint64 // size, flags
}

type propertySet struct {
	_          structs.HostLayout
	name       *byte
	properties span[property]
}

// property has a number in place of its size if it has no value elsewhere.
type property struct {
	_     structs.HostLayout
	name  *byte
	value *byte
	_     uint32 // its type
	size  uint64
}

const syclDescriptorVersion = 1

type span[T any] struct {
	begin *T
	end   uintptr
}

func (s span[T]) slice() ([]T, bool) {
	begin, size := uintptr(unsafe.Pointer(s.begin)), unsafe.Sizeof(*s.begin)
	isWhole := begin <= s.end && (s.end-begin)%size == 0
	if !isWhole || s.begin == nil && s.end != 0 {
		return nil, false
	}
	return unsafe.Slice(s.begin, (s.end-begin)/size), true
}

// ReadSYCL returns copies of the images that the SYCL wrapper's descriptor lists.
func ReadSYCL(descriptor unsafe.Pointer) ([]Image, error) {
	d := (*syclDescriptor)(descriptor)
	switch {
	case d == nil || d.images == nil:
		return nil, errors.New("the SYCL descriptor is nil or has no images")
	case d.version != syclDescriptorVersion:
		return nil, fmt.Errorf("the SYCL descriptor has version %d, not %d", d.version, syclDescriptorVersion)
	}
	switch d.images.version { // which decides their size
	case 1, 2:
		return unpack(listImages[span[byte]](d))
	case 3:
		return unpack(listImages[struct{}](d))
	}
	return nil, fmt.Errorf("the SYCL images have version %d, not 1, 2 or 3", d.images.version)
}

func listImages[Manifest any](d *syclDescriptor) (all []packed) {
	for _, m := range unsafe.Slice((*syclImage[Manifest])(unsafe.Pointer(d.images)), d.count) {
		p := packed{triple: cstring.Text(m.triple), compileOptions: cstring.Text(m.compileOptions),
			linkOptions: cstring.Text(m.linkOptions)}
		code, codeOK := m.code.slice()
		var namesOK bool
		p.names, namesOK = namesOf(m.entries)
		p.properties, p.err = readProperties(m.properties)
		if !codeOK || !namesOK {
			p.err = errors.New("the bounds of its code or its entries are corrupt")
		}
		p.code = bytes.Clone(code)
		all = append(all, p)
	}
	return all
}

func namesOf(entries span[offloadEntry]) (names []string, ok bool) {
	old := span[oldOffloadEntry]{(*oldOffloadEntry)(unsafe.Pointer(entries.begin)), entries.end}
	// Where the new form has its version and its kind, the old has the address of the name.
	e := entries.begin
	isEmpty := e == nil || uintptr(unsafe.Pointer(e)) >= entries.end
	if !isEmpty && (e.version != 1 || e.kind != uint16(image.SYCL)) {
		list, ok := old.slice()
		for _, e := range list {
			names = append(names, cstring.Text(e.name))
		}
		return names, ok
	}
	list, ok := entries.slice()
	for _, e := range list {
		names = append(names, cstring.Text(e.name))
	}
	return names, ok
}

func readProperties(all span[propertySet]) (p Properties, err error) {
	sets, ok := all.slice()
	for _, set := range sets {
		var list []property
		if list, ok = set.properties.slice(); !ok {
			break
		}
		for _, property := range list {
			value := le.AppendUint32(nil, uint32(property.size))
			if property.value != nil {
				if property.size < 8 || property.size > longestProperty {
					continue
				}
				value = unsafe.Slice(property.value, property.size)
			}
			if err := p.add(cstring.Text(set.name), cstring.Text(property.name), value); err != nil {
				return p, err
			}
		}
	}
	if !ok {
		return p, errors.New("the bounds of its properties are corrupt")
	}
	return p, nil
}

// longestProperty is past any that tells how to launch a kernel.
const longestProperty = 1 << 20
