package link

import (
	"math"
	"slices"

	"github.com/sickle/sickle/internal/compile/footprint"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
)

// A launch copies a captured slice only as far as its length, so a kernel may not use its spare capacity, though
// cap counts it. The front end therefore takes a slice's third word apart wherever it uses it: see [ir.OpCapacity].
// Nearly always the linker can tell where the word was put together, and nothing is left of either:
//
//	v1:i64 = capacity len spare
//	v2:i64 = usable v1             =>   len
//
// Only a word that passes through a variable in memory has to hold both counts. If some are spare,
// its sign bit is set, its low half holds the usable count, and the bits between the spare one.
const (
	usableBits = 32
	spareBits  = 31
)

func isCapacityHalf(v *ir.Value) bool { return v.Op == ir.OpUsable || v.Op == ir.OpSpare }

func isCapacityLoad(v *ir.Value) bool { return v.Op == ir.OpLoad && v.Access.Role == ir.RoleCap }

// isOpaqueWord reports whether nothing is known yet of how a word was put together.
func isOpaqueWord(word *ir.Value) bool {
	return isCapacityLoad(word) || word.Op == ir.OpResult || isOpenParameter(word)
}

// hostCapacity appends the word for a slice of the host's.
func hostCapacity(b *ir.Builder, length, capacity *ir.Value) *ir.Value {
	return b.Op(ir.OpCapacity, length, b.Op(ir.OpSub, capacity, length))
}

// splitCapacities folds each half of a word that is not opaque, and reports whether there was one.
func splitCapacities(f *ir.Func) bool {
	var foldable []*ir.Value
	for v := range f.Values {
		if isCapacityHalf(v) && !isOpaqueWord(v.Args[0]) {
			foldable = append(foldable, v)
		}
	}
	halves := capacityHalves{f, map[half]*ir.Value{}}
	for _, v := range foldable {
		v.ReplaceWith(halves.of(v.Op, v.Args[0]))
	}
	f.Sweep()
	return foldable != nil
}

type half struct {
	op   ir.Op
	word *ir.Value
}

type capacityHalves struct {
	f    *ir.Func
	made map[half]*ir.Value
}

// of returns the usable or the spare count of a word, and follows it through choices.
func (h capacityHalves) of(op ir.Op, word *ir.Value) *ir.Value {
	key := half{op, word.Resolved()}
	switch word = key.word; {
	case h.made[key] != nil:
	case word.IsChoice() && !isOpaqueWord(word):
		h.made[key] = insertTwin(word, ir.I64)
		for i, option := range word.Options() {
			h.made[key].Options()[i] = h.of(op, option)
		}
	case isOpaqueWord(word):
		insertAfter(word, func(b *ir.Builder) { h.made[key] = b.Op(op, word) })
	case word.Op == ir.OpCapacity && op == ir.OpUsable:
		return word.Args[0]
	case word.Op == ir.OpCapacity:
		return word.Args[1]
	case op == ir.OpUsable:
		return word
	default:
		return h.f.Const(ir.I64, 0)
	}
	return h.made[key]
}

// lowerCapacities deals with the words that are left in memory, and with the messages that speak of spare elements.
func (k *linking) lowerCapacities() {
	if k.Body == nil { // an emitted kernel's messages are not read, and are not worth a parameter
		dropSpareParts(k.f, func(*ir.Value) bool { return true })
	}
	isWordInMemory := func(v *ir.Value) bool { return v.Op.IsMemory() && v.Access.Role == ir.RoleCap }
	splitCapacities(k.f)
	if analysis.Any(k.f.Blocks, isWordInMemory) {
		k.rewriteCapacityAccesses()
		splitCapacities(k.f)
		opt.Simplify(k.f)
	}
	edit.Rebuild(k.f, func(_ *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpCapacity { // of elements that take no memory, so none is spare
			return v.Args[0]
		}
		return nil
	})
	dropSpareParts(k.f, func(spare *ir.Value) bool { return spare.Is(0) })
}

func dropSpareParts(f *ir.Func, needless func(spare *ir.Value) bool) {
	for v := range f.Values {
		if n := len(v.Msg) - 1; n > 0 && v.Msg[n].Style == ir.StyleSpare && needless(v.Args[len(v.Args)-1]) {
			v.Msg, v.Args = v.Msg[:n], v.Args[:len(v.Args)-1]
		}
	}
}

// rewriteCapacityAccesses leaves no word opaque.
func (k *linking) rewriteCapacityAccesses() {
	a := footprint.Analyse(k.f, k)
	packs := k.mustPack(a)
	edit.Rebuild(k.f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpStore && v.Access.Role == ir.RoleCap {
			word := v.Args[1]
			if v.Args[1] = b.Op(ir.OpUsable, word); packs {
				v.Args[1] = pack(b, v.Args[1], b.Op(ir.OpSpare, word))
			}
		}
		if !isCapacityLoad(v) {
			return nil
		}
		address, loaded := v.Args[0], edit.CopyValue(b.Block, v)
		own := b.Op(ir.OpCapacity, loaded, b.Const(ir.I64, 0))
		if packs {
			loaded.Access.Role = ir.RolePlain // it may be negative
			own = unpack(b, loaded)
		}
		if a.OnlyPrivate(address) {
			return own
		}
		length := b.Memory(ir.OpLoad, ir.Access{Cell: ir.CellI64, Role: ir.RoleLen}, b.Offset(address, -8))
		hosts := hostCapacity(b, length, loaded)
		if a.OnlyHost(address) {
			return hosts
		}
		return b.Op(ir.OpSelect, launch.InSpace(b, address, ir.SpacePrivate), own, hosts)
	})
}

// mustPack reports whether a word with spare elements may be stored in a variable, and one from a variable be used.
func (k *linking) mustPack(a *footprint.PointsTo) bool {
	isHosts := func(v *ir.Value) bool {
		return v.Access.Role == ir.RoleCap && (v.Op == ir.OpParam || v.Op == ir.OpLoad && !a.OnlyPrivate(v.Args[0]))
	}
	mayHaveSpare := func(word *ir.Value) bool { return isHosts(word) || word.Op == ir.OpCapacity && !word.Args[1].Is(0) }
	var fromHost, stores, uses bool
	for v := range k.f.Values {
		fromHost = fromHost || slices.ContainsFunc(v.Args, isHosts)
		stores = stores || v.Op == ir.OpStore && v.Access.Role == ir.RoleCap && slices.ContainsFunc(v.Args[1].Leaves(), mayHaveSpare)
		uses = uses || isCapacityHalf(v) && !a.OnlyHost(v.Args[0].Args[0])
	}
	return fromHost && stores && uses
}

func pack(b *ir.Builder, usable, spare *ir.Value) *ir.Value {
	below := func(x *ir.Value, bits int) *ir.Value { return b.Op(ir.OpLtU, x, b.Const(ir.I64, 1<<bits)) }
	none := b.Op(ir.OpEq, spare, b.Const(ir.I64, 0))
	fits := b.Op(ir.OpOr, none, b.Op(ir.OpAnd, below(usable, usableBits), below(spare, spareBits)))
	requireHere(b, fits, ir.Text("a captured slice with spare capacity is too long to keep in a kernel's array; "+
		"capture s[:len(s):len(s)] instead"))
	high := b.Op(ir.OpOr, b.Op(ir.OpShl, spare, b.Const(ir.I32, usableBits)), b.Const(ir.I64, math.MinInt64))
	return b.Op(ir.OpSelect, none, usable, b.Op(ir.OpOr, usable, high))
}

func unpack(b *ir.Builder, word *ir.Value) *ir.Value {
	low := func(x *ir.Value, bits int) *ir.Value { return b.Op(ir.OpAnd, x, b.Const(ir.I64, 1<<bits-1)) }
	zero := b.Const(ir.I64, 0)
	packed, high := b.Op(ir.OpLtS, word, zero), b.Op(ir.OpShrU, word, b.Const(ir.I32, usableBits))
	return b.Op(ir.OpCapacity, b.Op(ir.OpSelect, packed, low(word, usableBits), word),
		b.Op(ir.OpSelect, packed, low(high, spareBits), zero))
}
