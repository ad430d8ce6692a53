package capture

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/runtime/deep"
)

// A capture stops at the edge of a deep buffer's image. A region that lies in one gets the image's addresses,
// and what the kernel reaches from there is a few more such regions, which its [tour] knows.

// A gate is where a kernel enters an image.
type gate struct {
	image  *deep.Image
	object *footprint.Object
	Span        // the host's
	isRoot bool // it has a region of its own
}

// locate finds the image that holds all of a span, if one does.
func locate(images deep.Images, s Span) (*deep.Image, deep.Place, error) {
	im, place := images.Find(s.Ptr, s.Bytes)
	switch {
	case im != nil && place.Room >= s.Bytes:
		return im, place, nil
	case im != nil && place.Class.IsMutable():
		return nil, place, fmt.Errorf("sickle: a slice or a variable (%d bytes at %p) overlaps one that a deep buffer "+
			"holds without lying inside it", s.Bytes, s.Ptr)
	}
	return nil, place, nil
}

func spanAt(address uintptr, bytes int64) Span {
	return Span{*(*unsafe.Pointer)(unsafe.Pointer(&address)), bytes}
}

// Relocated returns the addresses by which the runtime knows a span.
func Relocated(images deep.Images, s Span) Span {
	if im, place, _ := locate(images, s); im != nil {
		return spanAt(place.Address, s.Bytes)
	}
	return s
}

// Relocate gives the regions that lie in images the addresses there.
func (call *Call) Relocate(held *Holdings) error {
	if call.images = held.Images(); len(call.images) == 0 {
		return nil
	}
	for i := range call.Regions {
		r := &call.Regions[i]
		im, place, err := locate(call.images, r.Span)
		if err != nil {
			return err
		}
		if im == nil {
			continue
		}
		if r.Write && !place.Class.IsMutable() {
			continue // only unsafe code could
		}
		if i >= len(call.objects) {
			if r.Write && im.NoteWrite(place.Address, place.Address+uintptr(r.Bytes)) {
				held.Changed()
			}
		} else if o := call.objects[i]; isTable(o) || o.Write && place.Class == deep.Variables {
			call.gates = append(call.gates, gate{im, o, r.Span, true})
		}
		r.Host, r.Span = r.Ptr, spanAt(place.Address, r.Bytes)
		if place.Class != deep.Data && place.Class != deep.Text && !slices.Contains(call.entered, im) {
			call.entered = append(call.entered, im)
		}
	}
	return nil
}

// HostAddress is where the host has the region.
func (r *Region) HostAddress() uintptr {
	if r.Host != nil {
		return uintptr(r.Host)
	}
	return r.start()
}

func (r *Region) isInImage() bool { return deep.IsAddress(r.start()) }

// enters reports whether an instance that a pointer in ordinary memory leads to is in an image.
func (f *follower) enters(o *footprint.Object, p unsafe.Pointer, extent int64) bool {
	s := spanOf(o, p, extent)
	if s.Bytes <= 0 {
		return false
	}
	im, _, err := locate(f.images, s)
	if err != nil {
		f.failure = err
	} else if im != nil {
		f.gates = append(f.gates, gate{im, o, s, false})
	}
	return im != nil
}

// tourImages adds what the gates lead to. It returns the types and functions there that the kernel was not linked for.
func (call *Call) tourImages(held *Holdings) (missed link.Profile, err error) {
	if len(call.gates) == 0 || call.failure != nil {
		return nil, call.failure
	}
	for _, im := range call.images {
		if !slices.ContainsFunc(call.gates, func(g gate) bool { return g.image == im }) {
			continue
		}
		if missed, err = call.tourOf(im).run(call, held); missed != nil || err != nil {
			return missed, err
		}
		if !slices.Contains(call.entered, im) {
			call.entered = append(call.entered, im)
		}
	}
	return nil, nil
}

// support stands for the object of a region that the kernel itself may not use.
var support footprint.Object

// addSharedSlices makes sure that all which an image's pointers lead to has an address on the device.
func (call *Call) addSharedSlices() {
	for _, im := range call.entered {
		for i := 0; i < len(im.Shared) && !call.InPlace; i++ {
			r := Region{Span: Span{im.Shared[i].Ptr, im.Shared[i].Bytes()}, Read: true}
			call.Regions, call.objects = append(call.Regions, r), append(call.objects, &support)
		}
	}
}

// inImage is the device's address for a pointer into an image that the call uses.
func (call *Call) inImage(p unsafe.Pointer) (address uint64, ok bool) {
	im, place := call.images.Find(p, 1)
	if im == nil {
		return 0, false
	}
	isInIt := func(r *Region) bool { return im.Start <= r.start() && r.start() < im.End }
	for n := range call.Regions { // of which there may be millions, and the last that served mostly serves again
		i := (call.lastInImage + n) % len(call.Regions)
		if r := &call.Regions[i]; isInIt(r) {
			call.lastInImage = i
			return r.Addr + uint64(place.Address-r.start()), true
		}
	}
	return 0, false
}
