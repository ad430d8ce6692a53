package link

import (
	"github.com/sickle/sickle/internal/ir"
)

// Features is what a function and its static callees need of the linker's target,
// once they are inlined and folded. It is every feature if that cannot be told.
func (l *Linker) Features(id uint64) ir.Features {
	needs, err := l.features(id, map[uint64]bool{})
	if err != nil {
		return ^ir.Features(0)
	}
	return needs
}

func (l *Linker) features(id uint64, seen map[uint64]bool) (needs ir.Features, err error) {
	defer ir.CatchBug(&err)
	l.start()
	seen[id] = true
	f, err := (&linking{Linker: l}).prepare(id)
	if f == nil {
		return 0, err
	}
	needs = f.Func.Features()
	for v := range f.Values {
		if isStaticCall(v) && !seen[uint64(v.Imm)] && err == nil {
			var more ir.Features
			more, err = l.features(uint64(v.Imm), seen)
			needs |= more
		}
	}
	return needs, err
}
