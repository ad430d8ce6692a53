package ptx

import (
	"fmt"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
)

// findCopies finds the asynchronous stores of just what one load gave, which cp.async does
// with no register. It maps each to that load, and what then needs no code to nil.
func findCopies(f *ir.Func, uses []int32) map[*ir.Value]*ir.Value {
	copies := map[*ir.Value]*ir.Value{}
	for store := range f.Values {
		if store.Access.Flags&ir.Async == 0 || analysis.AccessBytes(store) < 4 {
			continue
		}
		words, load := store.Args[1:], store.Args[1]
		if load.Op == ir.OpResult {
			load = load.Args[0]
		}
		whole := load.Op == ir.OpLoad || load.Op == ir.OpLoadVec
		whole = whole && analysis.AccessBytes(load) == analysis.AccessBytes(store) && int(uses[load.ID]) == len(words)
		for i, word := range words {
			inPlace := word.Op == ir.OpResult && word.Args[0] == load && word.Imm == int64(i)
			whole = whole && uses[word.ID] == 1 && (inPlace || word == load)
		}
		isConstant := load.Access.Space == ir.SpaceGlobal && load.Access.IsReadOnly()
		if !whole || !isConstant || load.Block != store.Block {
			continue
		}
		copies[store], copies[load] = load, nil
		for _, word := range words {
			copies[word] = nil
		}
	}
	return copies
}

func (e *emitter) copyAsync(store, load *ir.Value) {
	bytes, cache := analysis.AccessBytes(store), ".ca"
	if bytes == 16 { // only these can pass by the first cache
		cache = ".cg"
	}
	e.op("cp.async"+cache+".shared.global", e.address(store), e.address(load), fmt.Sprint(bytes))
}

func (e *emitter) awaitStores(v *ir.Value) {
	e.op("cp.async.commit_group")
	e.op("cp.async.wait_group", fmt.Sprint(v.Imm))
	if e.isa == hopperAlone { // wgmma reads local memory by another way than stores reach it
		e.op("fence.proxy.async.shared::cta")
	}
}
