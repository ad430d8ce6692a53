package link

import (
	"math/bits"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// The host makes a table of each of its maps that a launch reaches. Where it can tell which map
// the kernel means, the table is a parameter:
//
//	v1:ptr = maptable m        =>   v1:ptr "body+24.opaqueptr.table"
//
// A map that data picks stays as Go has it, since a device may work in the host's own memory.
// The kernel finds its table in the launch's directory, which is keyed by the map's address.

const changesCapturedMap = "a kernel cannot change a captured map; make one of its own, or write to a slice"

func changesMap(v *ir.Value) bool { return v.Op == ir.OpMapTable && v.Imm != 0 }

// liftMap returns the parameter for a table, or nil.
func (k *linking) liftMap(host hostValues, v *ir.Value) *ir.Value {
	m := host.slot(v.Args[0])
	if m < 0 || v.Args[0].IsConst() || changesMap(v) {
		return nil
	}
	k.needLaunch()
	k.ReadsMaps = true
	path := k.pathOf(operation{kind: stepMap}, v.Text, m)
	return k.param(k.add(place{path: path, Pointee: footprint.Pointee{Size: v.Size}, immutable: true}), ir.Ptr)
}

// classifyMaps tells for each OpMapTable whether it may get a map of the host's.
func (k *linking) classifyMaps(a *footprint.PointsTo) (mayBeHosts map[*ir.Value]bool) {
	mayBeHosts = map[*ir.Value]bool{}
	for v := range k.f.Values {
		if v.Op != ir.OpMapTable || a.OnlyPrivate(v.Args[0]) {
			continue
		}
		if mayBeHosts[v] = true; !changesMap(v) {
			k.needLaunch()
		} else if !a.MayBePrivate(v.Args[0]) {
			k.fail(v.Pos, changesCapturedMap)
		}
	}
	return mayBeHosts
}

// lowerOwnMaps leaves only the OpMapTables that need the directory.
func (k *linking) lowerOwnMaps(mayBeHosts map[*ir.Value]bool) {
	edit.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpMapTable || mayBeHosts[v] && !changesMap(v) {
			return nil
		}
		if mayBeHosts[v] {
			isOwn := launch.InSpace(b, v.Args[0], ir.SpacePrivate)
			requireHere(b, b.Op(ir.OpOr, isOwn, b.Op(ir.OpEq, v.Args[0], b.Const(ir.Ptr, 0))), ir.Text(changesCapturedMap))
		}
		return v.Args[0]
	})
}

// A directory is a mask, which is one less than a power of two, a word of padding, and then that many
// slots. Each is a map's address and its table's, or zeros. Probing is linear, and some slot is empty.
const (
	DirectorySlotBytes  = 16
	directoryMultiplier = 0x2545f4914f6cdd1d
)

// Directory is the host's side of one. At most half of its slots are in use.
type Directory [][2]uint64

// NewDirectory has room for n maps.
func NewDirectory(n int) Directory {
	mask := uint64(1)<<bits.Len(2*uint(n)) - 1
	d := make(Directory, 2+mask)
	d[0][0] = mask
	return d
}

// slotOf is the map's slot, or the empty one that it would get.
func (d Directory) slotOf(m uint64) uint64 {
	mask := d[0][0]
	i := m * directoryMultiplier >> 32 & mask
	for d[1+i][0] != 0 && d[1+i][0] != m {
		i = (i + 1) & mask
	}
	return 1 + i
}

// Add returns the offset of the word that holds the table's address.
func (d Directory) Add(m, table uint64) int64 {
	i := d.slotOf(m)
	d[i] = [2]uint64{m, table}
	return DirectorySlotBytes*int64(i) + 8
}

// Find returns the address of a map's table, or 0. The directory may be nil.
func (d Directory) Find(m uint64) uint64 {
	if d == nil {
		return 0
	}
	return d[d.slotOf(m)][1]
}

// lookUpHostMaps searches the directory. A map that is not there is nil or the item's own.
func (k *linking) lookUpHostMaps() {
	if !analysis.Any(k.f.Blocks, analysis.Is(ir.OpMapTable)) {
		return
	}
	directory := k.param(k.add(place{path: k.pathOf(operation{kind: stepSet}, "maps")}), ir.Ptr)
	k.ReadsMaps = true
	k.Directory = &footprint.Object{Param: directory, Elements: true, Size: DirectorySlotBytes, Read: true}
	edit.Expand(k.f, analysis.Is(ir.OpMapTable), func(b *ir.Builder, v *ir.Value) *ir.Value {
		load := func(cell ir.Cell, p *ir.Value, offset int64) *ir.Value {
			return b.Memory(ir.OpLoad, ir.Access{Cell: cell, Space: ir.SpaceGlobal, Flags: ir.ReadOnly}, b.Offset(p, offset))
		}
		address, mask := edit.Bitcast(b, v.Args[0], ir.I64), load(ir.CellI64, directory, 0)
		hash := b.Op(ir.OpMul, address, b.Const(ir.I64, directoryMultiplier))
		i := edit.BeginLoop(b, b.Op(ir.OpShrU, hash, b.Const(ir.I32, 32)))
		slot := b.Index(directory, b.Op(ir.OpAnd, i[0], mask), DirectorySlotBytes)
		key := load(ir.CellI64, slot, DirectorySlotBytes)
		isEmpty := b.Op(ir.OpEq, key, b.Const(ir.I64, 0))
		done, next := k.f.NewBlock(), k.f.NewBlock()
		b.Block.Branch(b.Op(ir.OpOr, isEmpty, b.Op(ir.OpEq, key, address)), done, next)
		b.Block = next
		edit.Continue(b, i, b.Op(ir.OpAdd, i[0], b.Const(ir.I64, 1)))
		b.Block = done
		return b.Op(ir.OpSelect, isEmpty, v.Args[0], load(ir.CellPtr, slot, DirectorySlotBytes+8))
	})
}
