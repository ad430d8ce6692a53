package variant

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/compile/opt"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin"
)

// ExplanationExt ends the name of a dump's file that holds an [Explanation], as JSON.
const ExplanationExt = ".explain.json"

// Explanation is what the compiler decided about a variant.
type Explanation struct {
	Number  int64 // counts the program's variants
	Name    string
	Pos     *ir.Pos
	Target  string
	Summary []string
	Facts   []Fact
}

// Fact is about the expression at a place, and is said as Kind, the expression, and Detail.
type Fact struct {
	Pos          *ir.Pos
	Kind, Detail string
}

// explainer compares a linked kernel with one of its variants.
type explainer struct {
	*Explanation
	linked  *form
	variant *variant
	spec    *launch.Spec
}

// explain must come before the target has changed the variant's code.
func (form *form) explain(v *variant, spec *launch.Spec, p *Prepared, name string, number int64) *Explanation {
	e := explainer{linked: form, variant: v, spec: spec}
	e.Explanation = &Explanation{Number: number, Name: cmp.Or(name, v.Name), Pos: v.Pos, Target: spec.Target.Name}
	e.summarise(p)
	for x := range form.code.Values {
		e.explainLinked(x)
	}
	return e.Explanation
}

func (e *Explanation) addRemarks(remarks []pipeline.Remark) {
	for _, r := range remarks {
		e.Facts = append(e.Facts, Fact{r.Pos, string(r.Kind), r.Detail})
	}
}

func (e explainer) add(pos *ir.Pos, kind, detail string) {
	e.Facts = append(e.Facts, Fact{pos, kind, detail})
}

func (e explainer) say(format string, args ...any) {
	e.Summary = append(e.Summary, fmt.Sprintf(format, args...))
}

func (e explainer) summarise(p *Prepared) {
	v, size := e.variant, e.variant.Func.Kernel.GroupSize
	if v.way != (arrangement{}) {
		e.say("run as %dx%dx%d items", p.report.count[0], p.report.count[1], p.report.count[2])
	}
	e.say("groups of %dx%dx%d", size[0], size[1], size[2])
	if items := v.PerThread[0] * v.PerThread[1] * v.PerThread[2]; items > 1 {
		e.say("%d items a thread", items)
	}
	if e.spec.FastMath {
		e.say("fast math")
	}
	wide := false
	for x := range v.Func.Values {
		wide = wide || x.Op == ir.OpIndex && x.Args[1].Type == ir.I64 && !x.Args[1].IsConst()
	}
	if !wide {
		e.say("32-bit indexes")
	}
	if v.mayAlias != 0 {
		e.say("written slices may overlap others")
	}
	e.say("%d bytes of local memory", int64(p.localBytes)+v.LocalBytes)
	e.say("%d bytes of private arrays", v.Func.Kernel.FrameBytes)
}

func (e explainer) explainLinked(x *ir.Value) {
	if x.Op.IsMemory() && x.Access.Space != ir.SpacePrivate {
		kind, detail := "reads", ""
		if x.Op.IsAtomic() {
			kind = "atomic"
		} else if x.Op.Effect() == ir.Writes {
			kind = "writes"
		}
		if x.Access.Space == ir.SpaceLocal {
			detail = "local memory"
		}
		e.add(pipeline.AccessPos(x), kind, detail)
	}
	for _, arg := range x.Args {
		value, fixed := e.spec.Fixed[int(arg.Imm)]
		i := slices.IndexFunc(e.linked.loops, func(b opt.LoopBound) bool { return b.Param == int(arg.Imm) })
		if !fixed || i < 0 || arg.Op != ir.OpParam || x.Op == ir.OpCheck {
			continue
		}
		what := "loop bound"
		if e.linked.loops[i].IsStride() {
			what = "stride"
		}
		e.add(x.Pos, "specialised", fmt.Sprintf("it uses a %s that is now the constant %d", what, value))
	}
}

func (d *dump) explain(e *Explanation) {
	d.write(ExplanationExt, func() []byte {
		text, _ := json.Marshal(e) // it holds only strings and numbers
		return text
	})
}

// Loaded adds what the driver tells of a variant to its dump, if it has one.
func (v *Code) Loaded(k plugin.Kernel) {
	measured, ok := k.(plugin.Measured)
	if v.dump == nil || !ok {
		return
	}
	registers, stackBytes, err := measured.Resources()
	used := fmt.Sprintf("%d registers, %d bytes of stack", registers, stackBytes)
	if err != nil {
		used = "registers unknown: " + err.Error()
	}
	v.explanation.Summary = append(v.explanation.Summary, used)
	v.dump.explain(v.explanation)
}
