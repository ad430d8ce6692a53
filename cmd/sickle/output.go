package main

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/sickle/sickle/internal/abi/image"
	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/clike"
	"github.com/sickle/sickle/internal/target/ptx"
	"github.com/sickle/sickle/internal/target/spirv"
)

// emitVersion numbers what docs/interop.md promises to a host that launches an
// emitted kernel: the keys, and the names and meanings of the parameters.
const emitVersion = 1

// output is a kind of code that emit can write.
type output struct {
	*target.Target
	// The rest is set if the code can go in a container.
	format       image.Format
	kind         image.Kind
	triple, arch string
}

func outputs() map[string]output {
	text := *emu.Target
	text.Ext = ".ir"
	text.Generate = func(kernel *ir.Func, _ *pipeline.Trace) ([]byte, error) { return []byte(kernel.String()), nil }
	return map[string]output{
		"ir":     {Target: &text},
		"ptx":    {ptx.Target(ptx.OldestSM), image.PTX, image.CUDA, "nvptx64-nvidia-cuda", fmt.Sprint("sm_", ptx.OldestSM)},
		"spirv":  {spirv.New(spirv.Options{}), image.SPIRV, image.SYCL, "spirv64-unknown-unknown", "generic"},
		"hip":    {Target: clike.HIP(1)},
		"opencl": {Target: clike.OpenCL(clike.OpenCLOptions{})},
	}
}

// image returns a kernel's code, and all that a host needs to launch it.
func (out output) image(lowered *launch.Lowered, captures []string) (*image.Image, error) {
	own := launchKeys(lowered, captures) // before Emit changes the kernel
	m := &image.Image{Format: out.format, Kind: out.kind, Strings: append([]image.String{
		{Key: image.KeyTriple, Value: out.triple},
		{Key: image.KeyArch, Value: out.arch},
		{Key: image.KeySymbols, Value: target.Entry(lowered.Func)},
		{Key: image.KeyCompileOpts},
		{Key: image.KeyLinkOpts},
	}, own...)}
	code, err := out.Emit(lowered.Func)
	if err != nil {
		return nil, err
	}
	var comments strings.Builder
	if out.format == image.SPIRV {
		const generatorWord = 8 // its low half is the generator's own version
		binary.LittleEndian.PutUint16(code[generatorWord:], emitVersion)
	} else {
		for _, s := range own {
			fmt.Fprintf(&comments, "// %s: %+q\n", s.Key, s.Value) // ptxas takes only ASCII
		}
	}
	m.Data = comments.String() + string(code)
	return m, nil
}

var derivedSuffixes = [...]string{launch.Multiplier: "/m", launch.FirstShift: "/sh1", launch.SecondShift: "/sh2"}

func launchKeys(lowered *launch.Lowered, captures []string) []image.String {
	kernel := lowered.Func
	var params []string
	for i, p := range kernel.Params {
		arg, name := lowered.Args[i], p.Text
		if suffix := derivedSuffixes[arg.Derived]; suffix != "" {
			name = strings.TrimSuffix(name, "'") + suffix
		}
		params = append(params, name+":"+p.Type.String())
	}
	size := kernel.Kernel.GroupSize
	return []image.String{
		{Key: image.KeyEmitVersion, Value: fmt.Sprint(emitVersion)},
		{Key: image.KeyFeatures, Value: kernel.Features().String()},
		{Key: image.KeyGroupSize, Value: fmt.Sprintf("%d,%d,%d", size[0], size[1], size[2])},
		{Key: image.KeyParams, Value: strings.Join(params, " ")},
		{Key: image.KeyCaptures, Value: strings.Join(captures, " ")},
		{Key: image.KeyConstants, Value: hex.EncodeToString(lowered.Constants)},
	}
}
