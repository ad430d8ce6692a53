package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/abi/image"
	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/compile/link"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/runtime/variant"
	"github.com/sickle/sickle/internal/target"
)

const emitDetails = `
It writes each kernel's general variant, which keeps every check, and needs no
device. A kernel that calls a captured func value or interface has no such
variant, since only a launch knows the callee: SICKLE_DUMP shows those.
Nor does it write the kernels inside package algo.

  -target=NAME  ir, ptx, spirv, hip or opencl
  -o DIR        the folder to write to
  -container    pack ptx or spirv into one file of LLVM OffloadBinary containers
  -test         include the kernels of the packages' tests
`

const containerName = "kernels.bin"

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
		return usageError("-target must be one of " + strings.Join(slices.Sorted(maps.Keys(outputs())), ", "))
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
			return errors.New("the packages launch no kernels of their own")
		}
		return out.write(ctx, kernels, c.Abs(dir), c.On("container"))
	})
}

// write skips, with a note, a kernel that has no general variant for the target.
func (out output) write(ctx context.Context, kernels []build.Kernel, dir string, pack bool) error {
	var container []byte
	entries := map[string]bool{}
	for _, k := range kernels {
		request := link.Request{ID: k.ID, Kind: k.Kind, Known: k.Known}
		lowered, err := variant.General(k.Program, request, k.Group, out.Target)
		if err == nil && lowered.GlobalFrameBytes > 0 {
			err = fmt.Errorf("its heap and variables are too large for private memory: %w", errors.ErrUnsupported)
		}
		if errors.Is(err, link.ErrNeedsLaunch) || errors.Is(err, errors.ErrUnsupported) {
			fmt.Fprintf(os.Stderr, "sickle: skipped %s: %v\n", k.Name, err)
			continue
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", k.Name, err)
		}
		if size := lowered.Func.Kernel.GroupSize; k.Kind == ir.ForGroups && size != k.Group {
			fmt.Fprintf(os.Stderr, "sickle: %s is written for groups of %dx%dx%d, since its launch gives no constant size\n",
				k.Name, size[0], size[1], size[2])
		}
		entry := uniqueEntry(lowered.Func, entries)
		m, err := out.image(lowered, k.Captures)
		if err != nil {
			return fmt.Errorf("%s: %w", k.Name, err)
		}
		if pack {
			container, err = image.Append(container, m)
		} else {
			err = writeIn(dir, entry+out.Ext, []byte(m.Data))
		}
		if err != nil {
			return err
		}
	}
	switch {
	case len(entries) == 0:
		return errors.New("every kernel was skipped")
	case pack:
		return writeIn(dir, containerName, container)
	}
	return nil
}

// uniqueEntry renames a kernel until its entry point is not taken, and takes
// it. Case does not count, since some file systems ignore it.
func uniqueEntry(kernel *ir.Func, taken map[string]bool) string {
	for name, n := kernel.Name, 2; taken[strings.ToLower(target.Entry(kernel))]; n++ {
		kernel.Name = fmt.Sprint(name, "#", n)
	}
	taken[strings.ToLower(target.Entry(kernel))] = true
	return target.Entry(kernel)
}
