package frontend

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/build/frontend/stdlib"
	"github.com/sickle/sickle/internal/ir"
)

// intrinsic compiles a call of fn in place.
type intrinsic func(s *builder, fn *ssa.Function, args []ssa.Value) value

// intrinsics holds those of Sickle's own packages, by path and name. Package [stdlib] has the others.
var intrinsics = map[string]map[string]intrinsic{}

func init() {
	intrinsics[Devlib+"/intrinsic"] = map[string]intrinsic{
		"OnDevice":     nullary(func(s *builder) *ir.Value { return s.f.Bool(true) }),
		"FastMath":     nullary(func(s *builder) *ir.Value { return s.trait(ir.TraitFastMath) }),
		"ApproxMath":   nullary(func(s *builder) *ir.Value { return s.trait(ir.TraitApproxMath) }),
		"HasFloat64":   nullary(func(s *builder) *ir.Value { return s.trait(ir.TraitFloat64) }),
		"SubGroupSize": nullary(func(s *builder) *ir.Value { return s.query(ir.OpTrait, int64(ir.TraitSubGroupSize)) }),

		"FMA32": plain(ir.OpFMA), "Sqrt32": plain(ir.OpSqrt), "Abs32": plain(ir.OpFAbs),
		"CopySign32": plain(ir.OpCopySign), "Floor32": plain(ir.OpFloor), "Ceil32": plain(ir.OpCeil),
		"Trunc32": plain(ir.OpTrunc), "RoundEven32": plain(ir.OpRoundEven),

		"FromHalf": plain(ir.OpFromHalf), "ToHalf": plain(ir.OpToHalf), "ToBFloat": plain(ir.OpToBFloat),

		"ApproxDiv": plain(ir.OpApproxDiv), "ApproxSqrt": plain(ir.OpApproxSqrt), "ApproxRsqrt": plain(ir.OpApproxRsqrt),
		"ApproxExp2": plain(ir.OpApproxExp2), "ApproxLog2": plain(ir.OpApproxLog2),
		"ApproxSin": plain(ir.OpApproxSin), "ApproxCos": plain(ir.OpApproxCos),

		"GlobalID": place(ir.OpGlobalID), "LocalID": place(ir.OpLocalID), "GroupID": place(ir.OpGroupID),
		"GroupSize": place(ir.OpGroupSize), "NumGroups": place(ir.OpNumGroups),

		"Barrier": plain(ir.OpBarrier), "SubBarrier": plain(ir.OpSubBarrier), "Ballot": plain(ir.OpBallot),
		"Local": local, "Shuffle": shuffle, "Reinterpret": reinterpret,
		"Hash": keyHash, "WordAround": wordAround,

		"AtomicLoad": atomic(ir.OpAtomicLoad, 0), "AtomicStore": atomic(ir.OpAtomicStore, 0),
		"AtomicAdd": atomic(ir.OpAtomicAdd, 0), "AtomicCompareAndSwap": atomic(ir.OpAtomicCAS, 0),
		"AtomicMin": atomicExtreme(operator{signed: ir.OpAtomicMinS, unsigned: ir.OpAtomicMinU}),
		"AtomicMax": atomicExtreme(operator{signed: ir.OpAtomicMaxS, unsigned: ir.OpAtomicMaxU}),
	}
	// These generic helpers are everywhere in device math, and calls take time to link.
	intrinsics[Devlib] = map[string]intrinsic{
		"fma": plain(ir.OpFMA), "abs": plain(ir.OpFAbs), "copysign": plain(ir.OpCopySign), "sqrt": plain(ir.OpSqrt),
		"trunc": plain(ir.OpTrunc), "choose": plain(ir.OpSelect), "single": isSingle, "isComparable": isComparable,
		"currentPanic": nullary(func(s *builder) *ir.Value { return s.Op(ir.OpPanicState) }),
		"hashKey":      hashKey, "render": renderAny, "isString": isString, "giveUp": giveUp,
		"mayHoldFloats": mayHoldFloats,
	}
	libraryIntrinsics = map[stdlib.Kind]intrinsic{
		stdlib.Zero: nothing, stdlib.Identity: identity, stdlib.Bitcast: bitcast, stdlib.BoolToByte: boolToByte,
		stdlib.AtomicAdd: atomicAddNew, stdlib.AtomicLoadPointer: loadPointer,
		stdlib.BitLength: bitLength, stdlib.LeadingZeros: leadingZeros, stdlib.TrailingZeros: trailingZeros,
		stdlib.OnesCount: onesCount, stdlib.ReverseBits: reverseBits, stdlib.RotateLeft: rotate,
		stdlib.MultiplyWide: multiplyWide, stdlib.DivideWide: divideWide,
		stdlib.FormatInteger: formatInteger, stdlib.FormatFloat: formatFloat,
		stdlib.ErrorsAs: errorsAs, stdlib.ErrorsAsType: errorsAsType,
		stdlib.SortSlice: sortSlice, stdlib.CloneMap: cloneMap, stdlib.NewReplacer: newReplacer,
	}
}

// libraryIntrinsics holds the kinds that need nothing else from their row.
var libraryIntrinsics map[stdlib.Kind]intrinsic

// intrinsicOf is nil if calls of fn are not compiled in place.
func (c *Compiler) intrinsicOf(fn *ssa.Function) intrinsic {
	if name := nameOf(fn); intrinsics[name.Package] != nil && name.Type == "" {
		return intrinsics[name.Package][name.Member]
	}
	switch row := c.standInFor(fn); row.Kind {
	case stdlib.Fails:
		return failing(row.Text)
	case stdlib.Op:
		return plain(row.Op)
	case stdlib.Atomic:
		return atomic(row.Op, ir.Ordered)
	case stdlib.Print:
		return printing(row.Style)
	case stdlib.LogFatal:
		return logFatally(row.Style)
	case stdlib.Format:
		return sprint(row.Style)
	case stdlib.Write:
		return writing(row.Style)
	case stdlib.Append:
		return appending(row.Style)
	case stdlib.Verb:
		return formatted(row.Text)
	default:
		return libraryIntrinsics[row.Kind]
	}
}

func identity(s *builder, _ *ssa.Function, args []ssa.Value) value { return s.value(args[0]) }

func boolToByte(s *builder, _ *ssa.Function, args []ssa.Value) value {
	return scalar(s.selectOf(s.scalar(args[0]), s.i32(1), s.i32(0)))
}

// nothing is a function that has no effect, and returns zero if anything.
func nothing(*builder, *ssa.Function, []ssa.Value) value { return value{} }

func nullary(emit func(*builder) *ir.Value) intrinsic {
	return func(s *builder, _ *ssa.Function, _ []ssa.Value) value { return scalar(emit(s)) }
}

func plain(op ir.Op) intrinsic {
	return func(s *builder, _ *ssa.Function, args []ssa.Value) value {
		return scalar(s.Op(op, mapped(args, s.scalar)...))
	}
}

func isSingle(s *builder, fn *ssa.Function, _ []ssa.Value) value {
	return scalar(s.f.Bool(s.c.layout(fn.TypeArgs()[0]).size == 4))
}

func bitcast(s *builder, fn *ssa.Function, args []ssa.Value) value {
	return scalar(s.typed(ir.OpBitcast, basicOf(fn.Signature.Results().At(0).Type()).cell.Type(), s.scalar(args[0])))
}

func (s *builder) query(op ir.Op, imm int64) *ir.Value {
	v := s.Typed(op, ir.I64)
	v.Imm = imm
	return v
}

func (s *builder) trait(t ir.Trait) *ir.Value {
	return s.op(ir.OpNe, s.query(ir.OpTrait, int64(t)), s.i64(0))
}

func place(op ir.Op) intrinsic {
	return func(s *builder, _ *ssa.Function, args []ssa.Value) value {
		dim := s.scalar(args[0])
		if dim.IsConst() {
			return scalar(s.query(op, dim.Imm))
		}
		at := func(i int64) *ir.Value { return s.op(ir.OpEq, dim, s.i64(i)) }
		return scalar(s.selectOf(at(0), s.query(op, 0), s.selectOf(at(1), s.query(op, 1), s.query(op, 2))))
	}
}

func local(s *builder, fn *ssa.Function, args []ssa.Value) value {
	l, n := s.c.layout(fn.TypeArgs()[0]), s.scalar(args[1])
	if l.hasPointers() {
		return s.cannot("local memory cannot hold "+s.c.typeName(fn.TypeArgs()[0])+", which has pointers",
			"store indexes instead")
	}
	p := s.Op(ir.OpLocal, s.scalar(args[0]), n)
	p.Size = l.size
	return scalars(p, n, n)
}

func shuffle(s *builder, _ *ssa.Function, args []ssa.Value) value {
	t, lane := args[0].Type(), s.resize(s.scalar(args[1]), ir.I32, true)
	var word func(x *ir.Value) *ir.Value
	word = func(x *ir.Value) *ir.Value {
		switch x.Type {
		case ir.Bool:
			return s.op(ir.OpNe, word(s.selectOf(x, s.i32(1), s.i32(0))), s.i32(0))
		case ir.F32, ir.F64:
			return s.typed(ir.OpBitcast, x.Type, word(s.bitsOf(x)))
		case ir.I64:
			low, high := word(s.op(ir.OpNarrow, x)), word(s.op(ir.OpNarrow, s.op(ir.OpShrU, x, s.i32(32))))
			return s.op(ir.OpOr, s.op(ir.OpShl, s.op(ir.OpZExt, high), s.i32(32)), s.op(ir.OpZExt, low))
		}
		return s.Op(ir.OpShuffle, x, lane)
	}
	switch l := s.c.layout(t); {
	case l.hasPointers():
		return s.cannot("items cannot exchange "+s.c.typeName(t)+", which has pointers", "exchange indexes instead")
	case !l.large:
		return value{parts: mapped(s.parts(args[0]), word)}
	}
	result := s.temporary(t)
	s.walk(t, list(result, s.address(t, s.value(args[0]))), false, func(t types.Type, addrs []*ir.Value, _ bool) {
		s.store(t, addrs[0], value{parts: mapped(s.load(t, addrs[1]), word)})
	})
	return value{addr: result}
}

// bitsOf is the integer with the bits of a float.
func (s *builder) bitsOf(x *ir.Value) *ir.Value {
	if x.Type == ir.F32 {
		return s.typed(ir.OpBitcast, ir.I32, x)
	}
	return s.typed(ir.OpBitcast, ir.I64, x)
}
