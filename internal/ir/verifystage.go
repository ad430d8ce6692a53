package ir

import "slices"

// header checks the rules of the stage that concern the whole function.
func (c *verifier) header() {
	f := c.f
	require := func(ok bool, problem string) { c.require(ok, f.Entry(), nil, problem) }
	isVariant := f.Stage >= Specialised
	require((f.Kernel != nil) == isVariant, "a kernel's description does not go with the stage "+f.Stage.String())
	require(f.Stage != Portable || f.Launch == NoLaunch, "a portable function has a kind of launch")
	require(f.Stage < Linked || len(f.Results) == 0, "a kernel has results")
	if f.Kernel != nil {
		require(slices.Min(f.Kernel.GroupSize[:]) > 0, "an empty group")
	}
	if f.Stage < Lowered {
		return
	}
	require(c.flow.Reducible, "irreducible control flow")
	require(!slices.ContainsFunc(f.Params, func(p *Value) bool { return p.Type == Bool }), "a Bool parameter")
	for _, b := range f.Blocks {
		c.require(c.flow.Rank(b) >= 0, b, nil, "unreachable")
		for _, pred := range b.Preds {
			c.require(len(b.Phis()) == 0 || pred.Exit == ExitJump, b, nil, "has phis and follows a branch")
		}
	}
}

// valueInStage checks the rules of the stage for a value that fits its op's shape.
func (c *verifier) valueInStage(v *Value) {
	stage := c.f.Stage
	require := func(ok bool, problem string) { c.require(ok, v.Block, v, problem) }
	if !v.Op.In(stage) {
		c.report(v.Block, v, "not in the stage "+stage.String())
	}
	require(v.fieldsSet()&^ops[v.Op].uses == 0, "sets a field that its op does not use")
	if v.Op == OpLoad && v.Imm != 0 {
		require(Portable < stage && stage < Lowered, "a bound on a load in this stage")
		require(uint64(v.Imm) < uint64(len(c.f.Params)), "its bound is no parameter")
	}
	if stage == Portable {
		require(v.Site == 0 && v.Access.Class == 0, "has a site or a class before linking")
	}
	if stage <= Linking {
		require(v.Op != OpIndex || v.Args[1].Type == I64, "its index is not an I64")
	} else {
		require(!v.Msg.Has(ArgVariadic), "its message has a variadic list")
	}
	if stage >= Addressed {
		require(!v.Op.IsMemory() || v.Access.Space != SpaceUnknown, "no address space")
		require(!v.Op.IsAtomic() || v.Access.Space != SpacePrivate, "a private atomic")
		require(!v.Op.IsItemID() || v.Type == I32, "not an I32")
	}
}

func (v *Value) fieldsSet() (set fields) {
	for i, isSet := range [...]bool{v.Imm != 0, v.Size != 0, v.Text != "", v.Access != Access{}, v.Site != 0, v.Msg != nil} {
		if isSet {
			set |= 1 << i
		}
	}
	return set
}
