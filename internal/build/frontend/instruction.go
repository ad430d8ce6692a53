package frontend

import (
	"fmt"
	"go/token"

	"golang.org/x/tools/go/ssa"
)

func (s *builder) instruction(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case ssa.Value:
		s.define(instr, s.expression(instr))
	case *ssa.Store:
		s.assign(instr)
	case *ssa.Jump:
		s.jump(s.current.Succs[0])
	case *ssa.If:
		s.branch(s.scalar(instr.Cond))
	case *ssa.Return:
		if s.ending != nil {
			s.endWith(s.ending, instr.Results[0])
		} else {
			s.ret(s.fn.Signature, mapped(instr.Results, s.value))
		}
	case *ssa.Panic:
		s.panicWith(instr.X)
	case *ssa.Defer:
		s.deferCall(instr)
	case *ssa.RunDefers:
		s.runDefers(nil)
	case *ssa.Go:
		s.refuse(noGoroutines)
	case *ssa.Send:
		s.refuse(noChannels)
	case *ssa.MapUpdate:
		s.updateMap(instr)
	default:
		panic(fmt.Sprintf("unknown instruction %T", instr))
	}
}

func (s *builder) expression(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Phi:
		return s.phi(v)
	case *ssa.Alloc:
		return s.alloc(v)
	case *ssa.UnOp:
		switch v.Op {
		case token.MUL:
			if g := loadedGlobal(v); g != nil {
				if s.c.layout(v.Type()).size == 0 {
					return value{} // so that the program need not know its address
				}
				if x, ok := s.standIn(g); ok {
					return x
				}
			}
			return s.dereference(v)
		case token.ARROW:
			return s.refuse(noChannels)
		}
		return s.unary(v.Op, v.X)
	case *ssa.BinOp:
		return s.binary(v)
	case *ssa.Convert:
		return s.convert(v)
	case *ssa.ChangeType:
		return s.value(v.X)
	case *ssa.ChangeInterface:
		return s.value(v.X)
	case *ssa.MakeInterface:
		if x := s.value(v.X); x.isOnlyText() && s.textUseOf(v) != onDevice {
			return x
		}
		return s.box(v.X.Type(), s.value(v.X))
	case *ssa.TypeAssert:
		return s.assert(v)
	case *ssa.FieldAddr:
		return scalar(s.Offset(s.pointer(v.X), s.c.layout(elem(v.X.Type())).offsets[v.Field]))
	case *ssa.Field:
		return s.field(v.X.Type(), s.value(v.X), v.Field)
	case *ssa.IndexAddr:
		return scalar(s.indexAddress(v.X, v.Index))
	case *ssa.Index:
		return s.index(v)
	case *ssa.Slice:
		return s.slice(v)
	case *ssa.SliceToArrayPointer:
		return s.sliceToArray(v)
	case *ssa.MakeClosure:
		return scalar(s.makeClosure(v.Fn.(*ssa.Function), v))
	case *ssa.Call:
		return s.callExpression(v)
	case *ssa.Extract:
		if tuple := s.value(v.Tuple).tuple; tuple != nil {
			return tuple[v.Index]
		}
		return value{}
	case *ssa.Range:
		return s.startRange(v)
	case *ssa.Next:
		if !v.IsString {
			return s.nextEntry(v)
		}
		return s.nextRune(v)
	case *ssa.MakeSlice:
		return s.makeSlice(v)
	case *ssa.MakeMap:
		return s.makeMap(v)
	case *ssa.Lookup:
		return s.lookUp(v)
	case *ssa.MakeChan, *ssa.Select:
		return s.refuse(noChannels)
	}
	panic(fmt.Sprintf("unknown instruction %T", v))
}
