package variant

import (
	"crypto/sha256"
	"sync/atomic"

	"github.com/sickle/sickle/internal/compile/bounds"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

// Code is a compiled variant, as a device needs it.
type Code struct {
	Name string // the Go function's
	Pos  *ir.Pos
	// Module returns the target's code. Its first call generates that, which needs no lock.
	Module    func() ([]byte, error)
	Signature plugin.Signature
	Constants []byte // tables and strings, to be copied to the device once
	MayPanic  bool   // it needs Claim, Ticket and Record
	Prints    bool   // it needs Output
	// FrameBytes, unless it is 0, is what each thread needs after that. See [Prepared.PlaceFrames].
	FrameBytes int64
	// HeapFrameBytes is as in [launch.Lowered].
	HeapFrameBytes int64
	// Handle is for the runtime to keep the device's kernel in.
	Handle atomic.Value

	digest      [sha256.Size]byte // of the lowered kernel
	dump        *dump
	explanation *Explanation // if it is dumped
}

// The first variants of a kernel and shape fit their launch exactly. Later ones
// assume only what every launch has allowed, and the last assumes nothing.
const (
	maxTailored = 3
	maxVariants = 6
)

// key is what launches must have in common to share a variant.
type key struct {
	options
	shape launch.Shape
}

// family is the variants with one key, and what was true of all the launches that made them.
type family struct {
	key
	variants []*variant
	proved   bounds.Set
	mayAlias uint64
	bits     []int64 // each parameter's, ORed
}

type variant struct {
	*Code
	*launch.Lowered
	way          arrangement
	refusal      *pass.Refusal // in place of the code
	maxGroups    [3]int
	slackDims    int  // of a launch that takes one grid
	countsGroups bool // its range does
	needs
	formats bool // it may format one of the launch's interfaces
}

func (form *form) familyOf(key key) *family {
	for _, f := range form.families {
		if f.key == key {
			return f
		}
	}
	form.families = append(form.families, &family{key: key})
	return form.families[len(form.families)-1]
}

// pick returns nil if the call should have a new variant.
func (f *family) pick(p *Prepared, proved bounds.Set) *variant {
	var usable *variant
	for _, v := range f.variants {
		if !v.met(p, proved) || !v.Hold(p.params) {
			continue
		}
		if v.best(p, proved) && !v.Improvable(p.params) {
			return v
		}
		if usable == nil || v.proved.Len() > usable.proved.Len() {
			usable = v
		}
	}
	if len(f.variants) < maxTailored {
		return nil
	}
	return usable
}
