package link

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/edit"
)

// Profile lists in order the codes, that is function IDs or type words, that launches have found in the host's memory.
type Profile map[Source][]int64

// Source is the call that some codes reach. With no site it is all words of a role, and what is
// listed is the addresses that the host has there in place of codes. See [footprint.Guard].
type Source struct {
	Site int32
	Role ir.Role
}

// SourceOf is where a guard's codes are listed.
func SourceOf(g *footprint.Guard) Source {
	if g.Site != 0 {
		return Source{Site: g.Site}
	}
	return Source{Role: g.Role}
}

// With returns the union of two.
func (p Profile) With(more Profile) Profile {
	all := Profile{}
	maps.Copy(all, p)
	for source, codes := range more {
		all[source] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[source], codes))))
	}
	return all
}

// Add notes a code, and makes the map if need be.
func (p *Profile) Add(source Source, code int64) {
	if *p == nil {
		*p = Profile{}
	}
	if i, found := slices.BinarySearch((*p)[source], code); !found {
		(*p)[source] = slices.Insert((*p)[source], i, code)
	}
}

// translateCodes turns the addresses that the kernel loads in place of codes into those.
// The addresses are parameters, so that the kernel is the same in each run of the program.
//
//	v1:i64 = load p role=itab   =>   v1:i64 = select (eq (load p) "itab 0") i64(word) (load p)
func (k *linking) translateCodes(loads map[*ir.Value]bool) {
	if len(loads) > 0 {
		k.needLaunch()
	}
	for i := range k.Objects {
		for j := range k.Objects[i].Guards {
			if g := &k.Objects[i].Guards[j]; g.Site == 0 {
				g.Known = k.Profile[SourceOf(g)]
			}
		}
	}
	edit.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !loads[v] {
			return nil
		}
		role := v.Access.Role
		addresses := k.Profile[Source{Role: role}]
		if addresses == nil {
			return nil
		}
		code := edit.CopyValue(b.Block, v)
		first := b.Memory(ir.OpLoad, v.Access, b.Offset(v.Args[0], -role.CodeOffset()))
		meaning := func(address int64) int64 { return CodeAt(unsafe.Pointer(&[2]int64{address}), role) }
		byMeaning := func(a, b int64) int { return cmp.Compare(meaning(a), meaning(b)) }
		for i, address := range slices.SortedFunc(slices.Values(addresses), byMeaning) {
			slot := k.add(place{path: k.pathOf(operation{kind: stepConst, imm: address}, fmt.Sprint(role, i))})
			code = b.Op(ir.OpSelect, b.Op(ir.OpEq, first, k.param(slot, ir.I64)), b.Const(ir.I64, meaning(address)), code)
		}
		return code
	})
}
