package devcode

import (
	"bytes"
	"errors"
	"fmt"
	"structs"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin/sys/cstring"
)

// syclDescriptor is __sycl.tgt_bin_desc.
type syclDescriptor struct {
	_              structs.HostLayout
	version, count uint16
	images         *syclImage
	_              span[offloadEntry] // the host's entries
}

// syclImage is __sycl.tgt_device_image.
type syclImage struct {
	_                           structs.HostLayout
	version                     uint16
	_, _                        uint8 // the kinds of offloading and of image
	_                           *byte // the triple
	compileOptions, linkOptions *byte
	code                        span[byte]
	entries                     span[offloadEntry]
	_                           span[byte] // properties
}

// offloadEntry is llvm::offloading::EntryTy.
type offloadEntry struct {
	_    structs.HostLayout
	_    [3]uint64 // reserved; version, kind and flags; address
	name *byte
	_    [3]uint64 // size, data, second address
}

const syclDescriptorVersion, syclImageVersion = 1, 3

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
	case d.images.version != syclImageVersion: // which decides their size
		return nil, fmt.Errorf("the SYCL images have version %d, not %d", d.images.version, syclImageVersion)
	}
	var all []packed
	for i, m := range unsafe.Slice(d.images, d.count) {
		code, codeOK := m.code.slice()
		entries, entriesOK := m.entries.slice()
		if !codeOK || !entriesOK {
			return nil, fmt.Errorf("SYCL image %d: the bounds of its code or its entries are corrupt", i)
		}
		p := packed{code: bytes.Clone(code), compileOptions: cstring.Text(m.compileOptions),
			linkOptions: cstring.Text(m.linkOptions)}
		for _, e := range entries {
			p.names = append(p.names, cstring.Text(e.name))
		}
		all = append(all, p)
	}
	return unpack(all)
}
