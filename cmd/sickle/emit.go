package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/image"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/jit"
	"github.com/sickle/sickle/internal/opt"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/target/clike"
	"github.com/sickle/sickle/internal/target/ptx"
	"github.com/sickle/sickle/internal/target/spirv"
)

const emitDetails = `
It writes each kernel's general variant, which keeps every check, and needs no
device. A kernel that calls a captured func value or interface has no such
variant, since only a launch knows the callee: SICKLE_DUMP shows those.

  -target=NAME  ir, ptx, spirv, hip or opencl
  -o DIR        the folder to write to
  -container    pack ptx or spirv into one file of LLVM OffloadBinary containers
  -test         include the kernels of the packages' tests
`

const containerName = "kernels.bin"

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
	text.Ext, text.Emit = ".ir", func(kernel *ir.Func) ([]byte, error) { return []byte(kernel.String()), nil }
	return map[string]output{
		"ir":     {Target: &text},
		"ptx":    {ptx.Target(ptx.OldestSM), image.PTX, image.CUDA, "nvptx64-nvidia-cuda", fmt.Sprint("sm_", ptx.OldestSM)},
		"spirv":  {spirv.New(spirv.Options{}), image.SPIRV, image.SYCL, "spirv64-unknown-unknown", "generic"},
		"hip":    {Target: clike.HIP(1)},
		"opencl": {Target: clike.OpenCL(clike.OpenCLOptions{})},
	}
}

func emit(ctx context.Context, args []string) error {
	c, err := gocmd.Parse("build", args, "target=", "container", "test")
	if err != nil {
		return usageError(err.Error())
	}
	name, _ := c.Flag("target")
	dir, _ := c.Flag("o")
	out, known := outputs()[name]
	switch {
	case !known:
		return usageError(fmt.Sprintf("-target is %q, and must be one of %s", name, strings.Join(slices.Sorted(maps.Keys(outputs())), ", ")))
	case dir == "":
		return usageError("-o must name a folder")
	case c.On("container") && out.format == image.FormatNone:
		return usageError("-container needs the target ptx or spirv")
	case c.On("test"):
		c.Verb = "test"
	}
	return inspect(ctx, c, func(b *build.Build, ctx context.Context) error {
		kernels, err := b.Kernels(ctx)
		if err != nil {
			return err
		}
		if len(kernels) == 0 {
			return errors.New("the packages launch no kernels")
		}
		return out.write(ctx, kernels, c.Abs(dir), c.On("container"))
	})
}

func (out output) write(ctx context.Context, kernels []build.Kernel, dir string, pack bool) error {
	var container []byte
	taken := map[string]bool{}
	for _, k := range kernels {
		lowered, err := jit.General(k.Program, k.ID, k.Dims, out.Target)
		if errors.Is(err, jit.ErrNeedsLaunch) || errors.Is(err, errors.ErrUnsupported) {
			fmt.Fprintf(os.Stderr, "sickle: skipped %s: %v\n", k.Name, err)
			continue
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", k.Name, err)
		}
		kernel := lowered.Func
		for name, n := kernel.Name, 2; taken[strings.ToLower(target.Entry(kernel))]; n++ {
			kernel.Name = fmt.Sprint(name, "#", n)
		}
		entry := target.Entry(kernel)
		taken[strings.ToLower(entry)] = true
		m := out.describe(k, lowered)
		code, err := out.Emit(kernel)
		switch m.Data = string(code); {
		case err != nil:
		case pack:
			container, err = image.Append(container, m)
		default:
			err = writeIn(dir, entry+out.Ext, code)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", k.Name, err)
		}
	}
	if container == nil {
		return nil
	}
	return writeIn(dir, containerName, container)
}

// describe returns a kernel's image, but for its code.
func (out output) describe(k build.Kernel, lowered *opt.Lowered) *image.Image {
	kernel := lowered.Func
	var params []string
	for i, p := range kernel.Params {
		derived := [...]string{opt.Multiplier: "m", opt.FirstShift: "sh1", opt.SecondShift: "sh2"}[lowered.Args[i].Derived]
		params = append(params, p.Text+derived+":"+p.Type.String())
	}
	size := kernel.Kernel.GroupSize
	return &image.Image{Format: out.format, Kind: out.kind, Strings: []image.String{
		{Key: image.KeyTriple, Value: out.triple},
		{Key: image.KeyArch, Value: out.arch},
		{Key: image.KeySymbols, Value: target.Entry(kernel)},
		{Key: image.KeyCompileOpts},
		{Key: image.KeyLinkOpts},
		{Key: image.KeyFeatures, Value: abi.Features(kernel)},
		{Key: image.KeyParams, Value: strings.Join(params, " ")},
		{Key: image.KeyCaptures, Value: strings.Join(k.Captures, " ")},
		{Key: image.KeyConstants, Value: hex.EncodeToString(lowered.Constants)},
		{Key: image.KeyGroupSize, Value: fmt.Sprintf("%d,%d,%d", size[0], size[1], size[2])},
	}}
}
