// Package deep lays out all that some roots reach in one range of addresses, its image, for NewDeepBuffer.
//
// An image's addresses are made up, and lie far above the process's own. To the rest of the runtime it is one block
// of memory like any other, however many objects it has. Only copying to and from the host goes through its table.
package deep

import (
	"cmp"
	"errors"
	"iter"
	"reflect"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/link"
)

// Class says what may happen to an object. An image has a section for each, in this order.
type Class uint8

const (
	Text      Class = iota // the bytes of strings
	Constants              // the values in interfaces, closures, and the tables of maps
	Variables              // what pointers lead to, and slices of elements that hold pointers or holes
	Data                   // all other slices
	numClasses
)

// IsMutable reports whether there may be only one copy of such an object on a device.
func (c Class) IsMutable() bool { return c >= Variables }

// Image is a structure's layout. It never changes, but for which of its variables kernels write.
type Image struct {
	// Start and End are its addresses.
	Start, End uintptr
	// Shared are the slices that its pointers lead to, and that other buffers held first.
	Shared []Object
	// Directory lists the tables of its maps. It is nil if it has none.
	Directory link.Directory
	// MixesText means that some strings lie outside the section of text.
	MixesText bool
	// Changing is locked while the host may change the structure, which nothing else may then walk.
	Changing sync.RWMutex
	// Tours is for package capture to keep what each kernel reaches in.
	Tours sync.Map

	hostStart, hostEnd uintptr  // of all its objects
	table              []placed // by class and then by address, and one more that ends the last
	sections           [numClasses + 1]int

	// These have a bit for each word from the first constant to the last variable. Pointers
	// get the device's addresses. Fixed words make the structure what it is: pointers, lengths and types.
	pointers, fixed bitmap
	maps            []heldMap
	digest          uint64 // of the fixed words and the maps

	holes []hole // by their addresses here, sorted

	// These have a bit for each byte of the variables, once a kernel writes any.
	written atomic.Pointer[writtenBytes]
}

// placed is an object in the table, which also keeps it alive.
type placed struct {
	ptr            unsafe.Pointer
	offsetAndSlack uint64 // the slack lies between it and the next
}

const (
	wordBytes = unsafe.Sizeof(uintptr(0))
	// congruence is the modulus in which an object keeps its host's address.
	congruence = 16
	// An object of largeBytes starts in a new line of a device's cache.
	largeBytes, lineBytes = 4 << 10, 256
	slackLimit            = 2 * lineBytes
)

func (p placed) offset() uintptr { return uintptr(p.offsetAndSlack / slackLimit) }

func (im *Image) bytesOf(i int) uintptr {
	return im.table[i+1].offset() - im.table[i].offset() - uintptr(im.table[i].offsetAndSlack%slackLimit)
}

// Supported is false where there is no room for made-up addresses, and no device but host.
const Supported = wordBytes == 8

// firstAddress faults on every processor. No address is used twice.
const firstAddress = ^uintptr(0)>>9 + 1

var addressesUsed atomic.Uintptr

// NewImage lays out a structure, but for the objects that stay where they are.
func NewImage(s *Structure, isShared func(Object) bool) *Image {
	im := &Image{table: make([]placed, 0, len(s.Objects)+1), MixesText: s.mixesText,
		Directory: s.directory, maps: s.maps}
	if n := len(s.Objects); n > 0 {
		im.hostStart, im.hostEnd = uintptr(s.Objects[0].Ptr), s.Objects[n-1].end()
	}
	var end uintptr
	place := func(p unsafe.Pointer, offset uintptr) {
		if n := len(im.table); n > 0 {
			im.table[n-1].offsetAndSlack += uint64(offset - end)
		}
		im.table = append(im.table, placed{p, uint64(offset) * slackLimit})
	}
	for class := range numClasses {
		for _, o := range s.Objects {
			if o.Class() != class {
				continue
			}
			if class.IsMutable() && isShared(o) {
				im.Shared = append(im.Shared, o)
				continue
			}
			offset := end
			if o.Bytes() >= largeBytes || len(im.table) == im.sections[class] {
				offset = roundUp(end, lineBytes)
			}
			offset += (uintptr(o.Ptr) - offset) % congruence
			place(o.Ptr, offset)
			end = offset + uintptr(o.Bytes())
		}
		im.sections[class+1] = len(im.table)
	}
	// A kernel may read a closure's header where there is only its first word.
	size := roundUp(end+2*congruence, congruence)
	place(nil, size)
	im.Start = firstAddress + addressesUsed.Add(roundUp(size, lineBytes)) - roundUp(size, lineBytes)
	im.End = im.Start + size
	im.markWords(s)
	slices.SortFunc(im.holes, func(a, b hole) int { return cmp.Or(cmp.Compare(a.lo, b.lo), cmp.Compare(b.hi, a.hi)) })
	im.digest = im.sumUp()
	return im
}

func roundUp(n, unit uintptr) uintptr { return (n + unit - 1) &^ (unit - 1) }

// Section returns the addresses of a class.
func (im *Image) Section(c Class) (start, end uintptr) {
	return im.Start + im.table[im.sections[c]].offset(), im.Start + im.table[im.sections[c+1]].offset()
}

// Words is how many words lie in the sections that hold pointers.
func (im *Image) Words() int {
	_, end := im.Section(Variables)
	return im.Word(end) + 1
}

// Word is the number of one of those.
func (im *Image) Word(address uintptr) int {
	start, _ := im.Section(Constants)
	return int((address - start&^(wordBytes-1)) / wordBytes)
}

func (im *Image) markWords(s *Structure) {
	im.pointers, im.fixed = newBitmap(im.Words()), newBitmap(im.Words())
	finder := im.Finder()
	for _, in := range s.instances {
		place, ok := finder.Find(in.ptr, 1)
		if !ok {
			continue // it overlaps a shared slice, which is an error
		}
		for i := 0; i < in.count && in.shape.holes != nil && place.Class == Variables; i++ {
			for _, h := range in.shape.holes {
				element := place.Address + uintptr(i)*in.shape.size
				im.holes = append(im.holes, hole{element + h.lo, element + h.hi})
			}
		}
		first := im.Word(place.Address)
		in.eachPart(func(at unsafe.Pointer, p *part) {
			word := first + int((uintptr(at)-uintptr(in.ptr))/wordBytes)
			for i := range int(p.typ.Size() / wordBytes) {
				if p.kind == reflect.Invalid {
					im.pointers.set(word + i) // which no kernel follows, and none may overwrite
				} else {
					im.fixed.set(word + i)
				}
			}
			if p.kind == reflect.Interface {
				word++
			}
			im.pointers.set(word)
		})
	}
}

// Place is where the image has a byte of the host's.
type Place struct {
	// Address is that of the byte, if the object holds it.
	Address uintptr
	Class   Class
	// Room is how much of the object lies from there on. It is 0 if the object starts later.
	Room int64
}

// A Finder looks up the host's addresses. It is quickest if they come in order.
type Finder struct {
	*Image
	last [numClasses]int
}

// Finder returns a new one.
func (im *Image) Finder() Finder { return Finder{Image: im} }

// Find returns the place of the first byte of a range that overlaps any object.
func (f *Finder) Find(p unsafe.Pointer, bytes int64) (_ Place, ok bool) {
	lo := uintptr(p)
	for class, i := range f.last {
		for i := max(i, f.sections[class]); i < min(f.last[class]+3, f.sections[class+1]); i++ {
			if lo-uintptr(f.table[i].ptr) < f.bytesOf(i) {
				return f.placeIn(i, Class(class), lo), true
			}
		}
	}
	var later Place
	for class := range numClasses {
		first, end := f.sections[class], f.sections[class+1]
		if first == end || lo+uintptr(bytes) <= uintptr(f.table[first].ptr) {
			continue
		}
		i := first + sort.Search(end-first, func(i int) bool { return uintptr(f.table[first+i].ptr) > lo })
		if i > first && lo-uintptr(f.table[i-1].ptr) < f.bytesOf(i-1) {
			return f.placeIn(i-1, class, lo), true
		}
		if i < end && uintptr(f.table[i].ptr)-lo < uintptr(bytes) {
			later, ok = Place{Class: class}, true
		}
	}
	return later, ok
}

func (f *Finder) placeIn(i int, class Class, at uintptr) Place {
	f.last[class] = i
	inside := at - uintptr(f.table[i].ptr)
	return Place{f.Start + f.table[i].offset() + inside, class, int64(f.bytesOf(i) - inside)}
}

// Runs yields the address and the host's bytes of each part of an object in a range of the image.
func (im *Image) Runs(lo, hi uintptr) iter.Seq2[uintptr, []byte] {
	return func(yield func(uintptr, []byte) bool) {
		lo, hi, n := lo-im.Start, hi-im.Start, len(im.table)-1
		i := sort.Search(n, func(i int) bool { return im.table[i+1].offset() > lo })
		for ; i < n && im.table[i].offset() < hi; i++ {
			offset := im.table[i].offset()
			from, to := max(lo, offset), min(hi, offset+im.bytesOf(i))
			if from >= to {
				continue
			}
			if !yield(im.Start+from, unsafe.Slice((*byte)(unsafe.Add(im.table[i].ptr, from-offset)), to-from)) {
				return
			}
		}
	}
}

// holesFrom returns the holes that end after an address.
func (im *Image) holesFrom(address uintptr) []hole {
	return im.holes[sort.Search(len(im.holes), func(i int) bool { return im.holes[i].hi > address }):]
}

func (im *Image) isInHole(address uintptr) bool {
	holes := im.holesFrom(address)
	return len(holes) > 0 && holes[0].lo <= address
}

// Watched is [Image.Runs] for the bytes that the host must change only in an Update.
func (im *Image) Watched(lo, hi uintptr) iter.Seq2[uintptr, []byte] {
	return func(yield func(uintptr, []byte) bool) {
		mutable, _ := im.Section(Variables)
		lo = max(lo, mutable)
		for holes := im.holesFrom(lo); lo < hi; holes = holes[1:] {
			next := hole{hi, hi}
			if len(holes) > 0 {
				next = holes[0]
			}
			for address, data := range im.Runs(lo, min(hi, next.lo)) {
				if !yield(address, data) {
					return
				}
			}
			lo = max(lo, next.hi)
			if len(holes) == 0 {
				return
			}
		}
	}
}

// Overlaps reports whether the image has any of a structure's mutable objects or maps.
func (im *Image) Overlaps(s *Structure) bool {
	if slices.ContainsFunc(s.maps, func(m heldMap) bool { return im.TableOf(m.ptr) != nil }) {
		return true
	}
	finder := im.Finder()
	for _, o := range s.Objects {
		if !o.Class().IsMutable() {
			continue
		}
		if place, ok := finder.Find(o.Ptr, o.Bytes()); ok && place.Class.IsMutable() {
			return true
		}
	}
	return false
}

// ErrChanged is the error of [Image.Check].
var ErrChanged = errors.New("the host changed a pointer, a length or a map in a deep buffer outside Update")

// Check finds out whether the host's structure is still the one that was laid out.
func (im *Image) Check() error {
	if im.sumUp() != im.digest {
		return ErrChanged
	}
	return nil
}

func (im *Image) sumUp() (sum uint64) {
	for _, m := range im.maps {
		sum = mix(sum, m.sumUp())
	}
	start, end := im.Section(Variables)
	for address, data := range im.Runs(start, end) {
		for i := -address % wordBytes; i+wordBytes <= uintptr(len(data)); i += wordBytes {
			if im.fixed.has(im.Word(address + i)) {
				sum = mix(sum, uint64(*(*uintptr)(unsafe.Pointer(&data[i]))))
			}
		}
	}
	return sum
}

func mix(sum, word uint64) uint64 {
	sum = (sum ^ word) * 0x9e3779b97f4a7c15
	return sum ^ sum>>32
}

// Images are those of a process.
type Images []*Image

// Find is [Finder.Find]. A mutable object is in one image at most, and counts before another's copy of it.
func (all Images) Find(p unsafe.Pointer, bytes int64) (in *Image, place Place) {
	for _, im := range all {
		if uintptr(p) >= im.hostEnd || uintptr(p)+uintptr(bytes) <= im.hostStart {
			continue
		}
		finder := im.Finder()
		if found, ok := finder.Find(p, bytes); ok && found.Class.IsMutable() {
			return im, found
		} else if ok && in == nil {
			in, place = im, found
		}
	}
	return in, place
}

// IsAddress reports whether an address is an image's.
func IsAddress(address uintptr) bool { return Supported && address >= firstAddress }
