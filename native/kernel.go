package native

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/interop/bundle"
	"github.com/sickle/sickle/internal/interop/devcode"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/runtime/capture"
	"github.com/sickle/sickle/internal/runtime/opaque"
)

// Kernel is an entry point of a [Module]. It is valid until the module's Close.
type Kernel struct {
	module *Module
	code   *bundle.Kernel
}

// KernelInfo is what a kernel's code or its driver says of it. It may gain fields.
type KernelInfo struct {
	Name       string
	Args       int        // -1 if it is not known
	GroupSize  sickle.Dim // the size that it requires; zero if there is none, or it is not known
	LocalBytes int        // what it declares itself, apart from its arguments
}

// Info describes the kernel.
func (k *Kernel) Info() KernelInfo {
	info := &k.code.Info
	size := sickle.Dim{X: info.GroupSize[0], Y: info.GroupSize[1], Z: info.GroupSize[2]}
	return KernelInfo{Name: info.Name, Args: k.code.Arguments(), GroupSize: size, LocalBytes: info.LocalBytes}
}

// Module is the module that holds the kernel.
func (k *Kernel) Module() *Module { return k.module }

// Handle returns the driver's kernel, of the type that [WrapKernel] takes.
func (k *Kernel) Handle() uintptr { return k.code.Loaded.Handle() }

// Launch runs a count of groups of a size, with the arguments in order. Like
// [sickle.Queue.ForGroups], it may return early unless it writes ordinary memory.
//
// It takes the options Name, Offset and Context, which ends its waits but cannot
// stop foreign code. On cuda and hip an offset needs the
// SYCL compiler's twin of the kernel, NAME_with_offset, which takes three uint32s
// after the other arguments.
func (k *Kernel) Launch(q *sickle.Queue, groups, size sickle.Range, args []Arg, opts ...sickle.LaunchOption) error {
	m := k.module
	work := &runtime.Foreign{Launch: runtime.Groups(opaque.Range(groups), opaque.Range(size)),
		What: "launch " + k.code.Info.Name, Users: &m.users}
	opaque.Apply(&work.Launch, opts)
	if q != nil && opaque.Queue(q).Device() != m.device {
		return fmt.Errorf("sickle: %s was loaded on %s, and the queue is of another device",
			k.code.Info.Name, m.device.ID())
	}
	if _, err := regionsOf(args); err != nil {
		return err
	}
	args, err := k.arrange(args, work.Group)
	if err != nil {
		return fmt.Errorf("sickle: %s: %w", k.code.Info.Name, err)
	}
	work.Regions, _ = regionsOf(args)
	l := &launch{Kernel: k,
		ForeignLaunch: plugin.ForeignLaunch{Groups: work.Count, GroupSize: work.Group, Offset: work.Offset}}
	params := slices.DeleteFunc(slices.Clone(args), func(a Arg) bool { return a.unnamed })
	if err := l.bind(args); err != nil {
		return fmt.Errorf("sickle: %s: %w", k.code.Info.Name, err)
	}
	work.Submit = func(s plugin.InteropStream, placed []capture.Region) error {
		for i, addr := range addresses(params, placed) {
			if addr != 0 {
				l.Args[i].Word = addr
			}
		}
		return s.LaunchForeign(l.code.Loaded, &l.ForeignLaunch)
	}
	m.launching.RLock()
	defer m.launching.RUnlock()
	if m.closed {
		return errClosed
	}
	return opaque.Queue(q).RunForeign(work)
}

// arrange checks the arguments of the kernel's source, and returns those of its code.
func (k *Kernel) arrange(args []Arg, size [3]int) ([]Arg, error) {
	var named, unnamed []Arg
	scratch := Arg{kind: plugin.LocalArg}
	for _, a := range args {
		if !a.unnamed {
			named = append(named, a)
		} else if scratch.localBytes += a.localBytes; k.code.Convention.Scratch == 0 {
			unnamed = append(unnamed, a)
		}
	}
	if err := k.code.Check(len(named), size); err != nil {
		return nil, err
	}
	return append(devcode.Arrange(&k.code.Convention, named, scratch), unnamed...), nil
}

// launch is a launch in the form that the device's driver takes.
type launch struct {
	*Kernel // or its twin
	plugin.ForeignLaunch
}

// bind sets and checks all of the launch but the slices' addresses.
func (l *launch) bind(args []Arg) error {
	for _, a := range args {
		if a.unnamed {
			l.LocalBytes += a.localBytes
		} else {
			l.Args = append(l.Args, plugin.Arg{Kind: a.kind, Value: a.value, Word: uint64(a.localBytes)})
		}
	}
	if min(l.Offset[0], l.Offset[1], l.Offset[2]) < 0 {
		return fmt.Errorf("the offset %v is negative", l.Offset)
	}
	formats, _ := l.module.driver.Takes()
	if slices.Contains(formats, plugin.PTX) || slices.Contains(formats, plugin.CodeObject) {
		l.packLocals()
		if err := l.passOffset(); err != nil {
			return err
		}
	} else if len(l.Args) != len(args) {
		return fmt.Errorf("DynamicShared is for cuda and hip: %w", errors.ErrUnsupported)
	}
	return l.check()
}

// packLocals turns local arguments into offsets into one block, laid out as the SYCL runtime does.
func (l *launch) packLocals() {
	const mostAlignment = 128
	for i, a := range l.Args {
		if a.Kind != plugin.LocalArg {
			continue
		}
		align := min(max(int(a.Word), 1), mostAlignment)
		offset := (l.LocalBytes + align - 1) / align * align
		l.LocalBytes = offset + int(a.Word)
		l.Args[i] = plugin.Arg{Kind: plugin.ValueArg, Value: binary.LittleEndian.AppendUint32(nil, uint32(offset))}
	}
}

// passOffset moves to the kernel's twin, if there is an offset.
func (l *launch) passOffset() error {
	if l.Offset == [3]int{} {
		return nil
	}
	var value []byte
	for _, n := range l.Offset {
		if n > math.MaxUint32 {
			return fmt.Errorf("the offset %v passes the limit of %d: %w", l.Offset, math.MaxUint32, errors.ErrUnsupported)
		}
		value = binary.LittleEndian.AppendUint32(value, uint32(n))
	}
	twin, err := l.module.Kernel(l.code.Info.Name + "_with_offset")
	if err != nil {
		return fmt.Errorf("it cannot take an offset: %w: %w", errors.ErrUnsupported, err)
	}
	l.Kernel, l.Offset, l.Args = twin, [3]int{}, append(l.Args, plugin.Arg{Kind: plugin.ValueArg, Value: value})
	if want := twin.code.Info.Params; want != nil && len(want) != len(l.Args) {
		return fmt.Errorf("its twin %s takes %d arguments, not %d", twin.code.Info.Name, len(want), len(l.Args))
	}
	return nil
}

var kindNames = [...]string{plugin.ValueArg: "a value", plugin.AddressArg: "a slice", plugin.LocalArg: "local memory"}

func (l *launch) check() error {
	localBytes := l.code.Info.LocalBytes + l.LocalBytes
	for i, a := range l.Args {
		var want plugin.Param
		if l.code.Info.Params != nil {
			want = l.code.Info.Params[i]
		}
		size := len(a.Value)
		switch a.Kind {
		case plugin.AddressArg:
			size = 8
		case plugin.LocalArg:
			size, localBytes = want.Bytes, localBytes+int(a.Word)
			l.Args[i].Word = max(a.Word, 1) // drivers refuse 0
		}
		if want.Kind != 0 && want.Kind != a.Kind {
			return fmt.Errorf("argument %d must be %s, not %s", i, kindNames[want.Kind], kindNames[a.Kind])
		}
		if want.Bytes != 0 && want.Bytes != size {
			return fmt.Errorf("argument %d must have %d bytes, not %d", i, want.Bytes, size)
		}
	}
	if d := l.module.device; localBytes > d.Info().Target.LocalBytes {
		return fmt.Errorf("%d bytes of local memory pass %s's limit of %d (LocalBytes): %w",
			localBytes, d.ID(), d.Info().Target.LocalBytes, errors.ErrUnsupported)
	}
	return nil
}
