package capture

import (
	"math"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
)

// lowBits are those of an address that tell its alignment.
const lowBits = 15

// summarise sets the parameters of the kernel's summaries, once the regions have their addresses.
func (call *Call) summarise(params []int64) {
	summaries := call.Kernel.Summaries
	if len(summaries) == 0 {
		return
	} else if call.Shallow {
		call.assumeSummaries(params)
		return
	}
	var moved int64 // the bits in which a copy's address may differ
	for r := range call.Regions {
		moved |= int64(call.Regions[r].Addr) ^ int64(call.Regions[r].start())
	}
	for i, sum := range call.sums() {
		if s := &summaries[i]; s.Addresses {
			params[s.Param] = (sum.bits | moved) & lowBits
		} else {
			params[s.Param], params[s.Param+1] = min(sum.least, sum.greatest), sum.greatest
		}
	}
}

// sum is what a summary's words come to.
type sum struct{ least, greatest, bits int64 }

func (call *Call) sums() []sum {
	if call.Recalled != nil {
		return call.Recalled.sums
	}
	var tables []int
	for r, o := range call.objects {
		if o.Summarised {
			tables = append(tables, r)
		}
	}
	sums := make([]sum, len(call.Kernel.Summaries))
	for i := range sums {
		sums[i].least, sums[i].greatest, sums[i].bits = call.sumUp(&call.Kernel.Summaries[i], tables)
	}
	return sums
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
