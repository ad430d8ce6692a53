package schedule

import (
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/pass"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/analysis"
	"github.com/sickle/sickle/internal/ir/edit"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// LocaliseStack keeps the first bytes of each thread's stack of calls in local memory. In private memory,
// each depth that a warp's threads are at costs a line of the cache, and every store goes through to the next level.
//
//	store heap+i x frame    =>    if i < 64 { store local[i/4*threads + thread] x } else { store heap+i x }
func LocaliseStack(u *pass.Unit) {
	frames, ok := surveyFrames(u.Func)
	if !ok || u.ForGroups() {
		return
	}
	size := u.Func.Kernel.GroupSize
	threads, bytes := int64(size[0]*size[1]*size[2]), int64(u.Target.Costs.StackBytes)
	if frames.largest > bytes/8 { // depth is then worth more than the groups that lose their place
		bytes *= 2
	}
	var local *ir.Value
	for ; bytes >= 4*frames.largest; bytes /= 2 {
		if local = u.AllocateLocal(bytes * threads); local != nil {
			break
		}
	}
	if local == nil {
		return
	}
	u.Remark(u.Func.Pos, pipeline.Localised, "the first %d bytes of the frames of recursive calls", bytes)
	edit.Expand(u.Func, isFrameAccess, func(b *ir.Builder, v *ir.Value) *ir.Value {
		number := func(n int64) *ir.Value { return b.Const(ir.I32, n) }
		offset := offsetInHeap(b, v.Args[0])
		near, far, join := u.Func.NewBlock(), u.Func.NewBlock(), u.Func.NewBlock()
		b.Block.Branch(b.Op(ir.OpLtU, offset, number(bytes)), near, far)

		// Threads are interleaved by words, so that each keeps to its own banks at any depth.
		b.Block = near
		thread, _ := threadInGroup(u, b)
		at := b.Index(local, thread, frames.word)
		if frames.word > 4 {
			at = b.Index(at, b.Op(ir.OpAnd, offset, number(frames.word-1)), 1)
			offset = b.Op(ir.OpAnd, offset, number(-frames.word))
		}
		at = b.Index(at, offset, threads)
		inLocal, inPrivate := edit.CopyValue(near, v), edit.CopyValue(far, v)
		inLocal.Args[0], inLocal.Access = at, edit.Local(v.Access.Cell)
		near.Jump(join)
		far.Jump(join)
		if b.Block = join; v.Op == ir.OpStore {
			return nil
		}
		return join.NewPhi(v.Type, inLocal, inPrivate)
	})
}

func isFrameAccess(v *ir.Value) bool { return v.Access.Flags&ir.Frame != 0 }

// frameSurvey has the sizes of the largest frame, and of the widest cell in any, which is at least 4.
type frameSurvey struct{ largest, word int64 }

// surveyFrames fails unless there are a few accesses to frames, all at plain offsets in one heap.
func surveyFrames(f *ir.Func) (s frameSurvey, ok bool) {
	const mostAccesses = 96 // each gets a branch
	var heap *ir.Value
	accesses := 0
	for _, b := range f.Blocks {
		var stored int64
		for _, v := range b.Values {
			if !isFrameAccess(v) {
				continue
			}
			base := analysis.Base(v.Args[0])
			if accesses++; accesses > mostAccesses || !launch.IsHeap(base) || heap != nil && heap != base {
				return s, false
			}
			bytes := max(4, v.Access.Cell.Size())
			if v.Op == ir.OpStore {
				stored += bytes
			}
			heap, s = base, frameSurvey{max(s.largest, stored), max(s.word, bytes)}
		}
	}
	return s, s.largest > 0
}

func offsetInHeap(b *ir.Builder, p *ir.Value) *ir.Value {
	if launch.IsHeap(p) {
		return b.Const(ir.I32, 0)
	}
	step := b.Const(ir.I32, p.Imm)
	if p.Op == ir.OpIndex {
		step = b.Op(ir.OpMul, edit.Resize(b, p.Args[1], ir.I32), step)
	}
	return b.Op(ir.OpAdd, offsetInHeap(b, p.Args[0]), step)
}
