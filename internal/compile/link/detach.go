package link

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
)

// Plan is the part of a kernel that tells which launches it was linked for, in a form
// that holds no address of the process. It and the rest can be kept for another run of the program.
type Plan struct{ steps plan }

// Detach takes a kernel apart. It fails for one that has guards on memory, since those go by addresses and by sites.
func (l *Linker) Detach(k *Kernel) (p *Plan, rest *Kernel, ok bool) {
	if k.Missed != nil || slices.ContainsFunc(k.Objects, func(o footprint.Object) bool { return o.Guards != nil }) {
		return nil, nil, false
	}
	p, rest = &Plan{steps: slices.Clone(k.plan)}, new(*k)
	k.digest = k.DigestOf(k.Func)
	rest.plan, rest.digest = nil, k.digest
	for i := range p.steps {
		p.steps[i].ptr = nil
	}
	return p, rest, true
}

// DigestOf tells the kernel's code, or code that is made from it, from all other.
// The numbers of its values count, since analyses go by them.
func (k *Kernel) DigestOf(code *ir.Func) []byte {
	if code == k.Func && k.digest != nil {
		return k.digest
	}
	text := code.Encode()
	for v := range code.Values {
		text = binary.LittleEndian.AppendUint32(text, uint32(v.ID))
	}
	digest := sha256.Sum256(text)
	return digest[:]
}

// Fits gives a plan the addresses of this process, and reports whether its kernel was linked for the request's values.
func (l *Linker) Fits(p *Plan, r Request) bool {
	for i := launch.NumInputs; i < len(p.steps); i++ {
		if s := &p.steps[i]; s.kind == stepGlobal {
			s.ptr = l.Program.Global(s.name)
		}
	}
	_, fits := (&Kernel{plan: p.steps}).Read(nil, r.Body, r.Inputs, r.Held)
	return fits
}

// Attach makes a plan that fits, and the rest of its kernel, one of the linker's own.
func (l *Linker) Attach(p *Plan, rest *Kernel) *Kernel {
	l.start()
	rest.plan = p.steps
	for i, r := range rest.reads {
		rest.reads[i].path = l.internAll(r.path)
	}
	return rest
}

func (l *Linker) internAll(p *Path) *Path {
	if p == nil {
		return nil
	}
	own := *p
	for i, arg := range own.args {
		own.args[i] = l.internAll(arg)
	}
	return l.intern(own)
}
