package capture

import (
	"math"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/link"
)

// lowBits are those of an address that tell its alignment.
const lowBits = 15

// summarise sets the parameters of the kernel's summaries, once the regions have their addresses.
func (call *Call) summarise(params []int64) {
	summaries := call.Kernel.Summaries
	if len(summaries) == 0 {
		return
	}
	// In place, a kernel reads a deep buffer's rows as they are now, even if the host has changed one outside Update.
	if call.Shallow || call.InPlace && len(call.gates) > 0 {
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

var emptySum = sum{least: math.MaxInt64}

func (s sum) with(t sum) sum {
	return sum{min(s.least, t.least), max(s.greatest, t.greatest), s.bits | t.bits}
}

func (call *Call) sums() []sum {
	if call.Recalled != nil {
		return call.Recalled.sums
	}
	k := call.Kernel
	sums := slices.Repeat([]sum{emptySum}, len(k.Summaries))
	for r, o := range call.objects {
		for i := 0; i < len(sums) && o.Summarised && !call.Regions[r].isInImage(); i++ {
			sums[i] = sums[i].with(sumUp(k, &k.Summaries[i], o, call.Regions[r].Span))
		}
	}
	for i, s := range call.imageSums {
		sums[i%len(sums)] = sums[i%len(sums)].with(s)
	}
	return sums
}

// sumUp reads a summary's words in an instance of an object.
func sumUp(k *link.Kernel, s *footprint.Summary, o *footprint.Object, in Span) sum {
	total := emptySum
	for i := range s.Words {
		if words := &s.Words[i]; o == &k.Objects[words.Object] {
			for at := range placesIn(o, in.Bytes, &words.Field) {
				word := *(*int64)(unsafe.Add(in.Ptr, at))
				total = total.with(sum{word, word, word})
			}
		}
	}
	return total
}
