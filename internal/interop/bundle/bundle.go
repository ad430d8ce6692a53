// Package bundle gives a device each foreign kernel from the image that suits it best, as SYCL's
// kernel bundles do. An image is built when a kernel of it is first wanted, and fails only its own.
package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/interop/devcode"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
)

// Bundle is some images on one device. It is not safe for concurrent use.
type Bundle struct {
	device *runtime.Device
	driver plugin.Interop
	parts  []*part // best first
}

type part struct {
	devcode.Image
	built plugin.Module // nil until it is needed
}

// Kernel is an entry point, which its user closes before the bundle.
type Kernel struct {
	Loaded plugin.ForeignKernel
	// Info is the driver's, and what the code itself says.
	Info       plugin.KernelInfo
	Convention devcode.Convention
}

// New takes the images that the device can run. If there is only one, it builds that.
func New(d *runtime.Device, images []devcode.Image, options []string) (*Bundle, error) {
	driver, err := d.Interop()
	if err != nil {
		return nil, err
	}
	b := &Bundle{device: d, driver: driver}
	formats, arch := driver.Takes()
	for _, image := range devcode.Usable(images, formats, arch) {
		image.Options = slices.Concat(image.Options, options)
		b.parts = append(b.parts, &part{Image: image})
	}
	switch len(b.parts) {
	case 0:
		return nil, fmt.Errorf("sickle: %s (%s) takes %v, and the code is %v: %w",
			d.ID(), cmp.Or(arch, d.Info().Name), formats, images, errors.ErrUnsupported)
	case 1:
		if err := b.build(b.parts[0]); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Of returns a bundle of modules that are built already.
func Of(d *runtime.Device, modules ...plugin.Module) *Bundle {
	b := &Bundle{device: d}
	for _, m := range modules {
		b.parts = append(b.parts, &part{built: m})
	}
	return b
}

func (b *Bundle) build(p *part) error {
	if p.built != nil {
		return nil
	}
	if err := cmp.Or(p.Err, p.Fits(b.device.Info())); err != nil {
		return b.device.Failed("load "+p.String(), err)
	}
	built, err := b.driver.LoadModule(p.Code, p.Format, p.Options)
	if err != nil {
		return b.device.Failed("load "+p.String(), err)
	}
	if compiled, err := devcode.ReadImage(built.Binary()); err == nil && p.Kernels == nil {
		p.Kernels = compiled.Kernels
	}
	p.built = built
	return nil
}

// names lists a part's kernels, or gives errors.ErrUnsupported.
func (b *Bundle) names(p *part) (names []string, err error) {
	if p.Kernels == nil {
		if err := b.build(p); err != nil {
			return nil, err
		}
	}
	if p.Kernels == nil {
		if names, err = p.built.Names(); err != nil {
			return nil, b.device.Failed("list kernels", err)
		}
	}
	for _, k := range p.Kernels {
		names = append(names, k.Name)
	}
	return names, nil
}

// Names lists the kernels, sorted. An image that lists none and cannot be built is left out, unless all are.
func (b *Bundle) Names() (all []string, err error) {
	var failure error
	for _, p := range b.parts {
		names, err := b.names(p)
		if err != nil && p.built != nil {
			return nil, err
		}
		all, failure = append(all, names...), cmp.Or(failure, err)
	}
	if all == nil {
		return nil, failure
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// Open returns a new handle of a kernel.
func (b *Bundle) Open(name string) (*Kernel, error) {
	var failure, unlisted error
	for _, p := range b.parts {
		names, err := b.names(p)
		if err != nil && p.built == nil {
			unlisted = cmp.Or(unlisted, err)
			continue
		}
		if err == nil && !slices.Contains(names, name) {
			continue
		}
		// An image that the driver is too old for, or that is for another GPU, may have a simpler one behind it.
		k, err := b.open(p, name)
		if err == nil {
			return k, nil
		}
		failure = cmp.Or(failure, err)
	}
	if failure != nil {
		return nil, failure
	}
	const shown = 20
	names, _ := b.Names()
	return nil, errors.Join(fmt.Errorf("sickle: no kernel %q among the module's %d: %q",
		name, len(names), names[:min(len(names), shown)]), unlisted)
}

func (b *Bundle) open(p *part, name string) (*Kernel, error) {
	if err := b.build(p); err != nil {
		return nil, err
	}
	loaded, err := p.built.Kernel(name)
	if err != nil {
		return nil, b.device.Failed("get kernel "+name, err)
	}
	k := &Kernel{loaded, loaded.Info(), p.ConventionOf(name)}
	info := &k.Info
	if i := slices.IndexFunc(p.Kernels, func(k plugin.KernelInfo) bool { return k.Name == name }); i >= 0 {
		own := p.Kernels[i]
		info.GroupSize, info.LocalBytes = cmp.Or(own.GroupSize, info.GroupSize), cmp.Or(own.LocalBytes, info.LocalBytes)
		if own.Params != nil {
			info.Params = own.Params
		}
	}
	info.Name, info.GroupSize = name, cmp.Or(info.GroupSize, k.Convention.GroupSize)
	return k, nil
}

// Handle returns the driver's module of the best image.
func (b *Bundle) Handle() (uintptr, error) {
	if len(b.parts) == 0 {
		return 0, errors.New("sickle: a wrapped kernel's module has no handle")
	}
	if err := b.build(b.parts[0]); err != nil {
		return 0, err
	}
	return b.parts[0].built.Handle(), nil
}

// Close releases the modules. It is safe to repeat.
func (b *Bundle) Close() (err error) {
	for _, p := range b.parts {
		if p.built != nil {
			err = errors.Join(err, p.built.Close())
		}
	}
	b.parts = nil
	return err
}

// Check compares a launch with what the kernel's source declares.
func (k *Kernel) Check(arguments int, size [3]int) error {
	if want := k.Info.GroupSize; want != [3]int{} && want != size {
		return fmt.Errorf("it requires groups of size %v, not %v", want, size)
	}
	if want := k.Arguments(); want >= 0 && want != arguments {
		return fmt.Errorf("it takes %d arguments, not %d", want, arguments)
	}
	return k.Convention.CheckGroup(size)
}

// Arguments is how many the kernel's source has, or -1 if that is not known.
func (k *Kernel) Arguments() int {
	if k.Info.Params == nil {
		return -1
	}
	return k.Convention.Arguments(len(k.Info.Params))
}
