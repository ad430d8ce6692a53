package capture

import (
	"math"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
)

// summarise sets the parameters of the kernel's summaries, once the regions have their addresses.
func (call *Call) summarise(params []int64) {
	const lowBits = 15
	summaries := call.Kernel.Summaries
	if len(summaries) == 0 {
		return
	}
	var moved int64 // the bits in which a copy's address may differ
	var tables []int
	for r := range call.Regions {
		moved |= int64(call.Regions[r].Addr) ^ int64(call.Regions[r].start())
		if call.objects[r].Summarised {
			tables = append(tables, r)
		}
	}
	for i := range summaries {
		s := &summaries[i]
		if least, greatest, bits := call.sumUp(s, tables); s.Addresses {
			params[s.Param] = (bits | moved) & lowBits
		} else {
			params[s.Param], params[s.Param+1] = min(least, greatest), greatest
		}
	}
}

// sumUp reads a summary's words in some regions.
func (call *Call) sumUp(s *footprint.Summary, regions []int) (least, greatest, bits int64) {
	least = math.MaxInt64
	for i := range s.Words {
		words := &s.Words[i]
		for _, r := range regions {
			if call.objects[r] != &call.Kernel.Objects[words.Object] {
				continue
			}
			for at := range call.placesIn(r, &words.Field) {
				word := *(*int64)(unsafe.Add(call.Regions[r].Ptr, at))
				least, greatest, bits = min(least, word), max(greatest, word), bits|word
			}
		}
	}
	return least, greatest, bits
}
