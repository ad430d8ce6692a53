package cuda

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/dynlib"
)

// jitOptions asks the driver's compiler for line information and its log. The
// driver writes to it for as long as a link lasts.
type jitOptions struct {
	keys   [3]uint32
	values [3]uintptr
	log    [16 << 10]byte
	pinner *runtime.Pinner
}

func newJITOptions() *jitOptions {
	o := &jitOptions{keys: [...]uint32{jitErrorLog, jitErrorLogBytes, jitLineInfo}, pinner: new(runtime.Pinner)}
	o.pinner.Pin(o)
	o.values = [...]uintptr{uintptr(unsafe.Pointer(&o.log)), uintptr(len(o.log) - 1), 1}
	return o
}

// finish ends the driver's use of the options, and adds its log to an error.
func (o *jitOptions) finish(err *error) {
	o.pinner.Unpin()
	if log := strings.TrimSpace(dynlib.GoString(&o.log[0])); *err != nil && log != "" {
		*err = fmt.Errorf("%w\n%s", *err, log)
	}
}

// terminated adds the NUL that the driver looks for at the end of text.
func terminated(image []byte) []byte { return append(slices.Clip(image), 0) }

// Build compiles PTX to a cubin.
func (d *device) Build(module []byte) (cubin []byte, err error) {
	o := newJITOptions()
	defer o.finish(&err)
	var link uintptr
	if err := d.call(cu.linkCreate, uintptr(len(o.keys)), uintptr(unsafe.Pointer(&o.keys)), uintptr(unsafe.Pointer(&o.values)), uintptr(unsafe.Pointer(&link))); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.call(cu.linkDestroy, link)) }()
	text := terminated(module)
	if err := d.call(cu.linkAdd, link, jitInputPTX, uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)), 0, 0, 0, 0); err != nil {
		return nil, err
	}
	var image *byte
	var size int
	if err := d.call(cu.linkComplete, link, uintptr(unsafe.Pointer(&image)), uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	return bytes.Clone(unsafe.Slice(image, size)), nil
}

func (d *device) loadModule(image []byte) (module uintptr, err error) {
	o := newJITOptions()
	defer o.finish(&err)
	err = d.call(cu.moduleLoad, uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&terminated(image)[0])),
		uintptr(len(o.keys)), uintptr(unsafe.Pointer(&o.keys)), uintptr(unsafe.Pointer(&o.values)))
	return module, err
}

type kernel struct {
	device           *device
	module, function uintptr
	groupSize        [3]int
	params           int
	allowLargeLocal  func() error
}

func (d *device) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	module, err := d.loadModule(binary)
	if err != nil {
		return nil, err
	}
	k := &kernel{device: d, module: module, groupSize: sig.GroupSize, params: len(sig.Params)}
	if err := d.call(cu.moduleFunction, uintptr(unsafe.Pointer(&k.function)), module, uintptr(unsafe.Pointer(dynlib.CString(sig.Name)))); err != nil {
		return nil, errors.Join(fmt.Errorf("kernel %s: %w", sig.Name, err), k.Close())
	}
	k.allowLargeLocal = sync.OnceValue(k.optIn)
	return k, nil
}

// defaultLocalBytes is all the local memory that a kernel gets unless it opts in.
const defaultLocalBytes = 48 << 10

func (k *kernel) optIn() error {
	var static int32
	if err := k.device.call(cu.funcGet, uintptr(unsafe.Pointer(&static)), funcStaticShared, k.function); err != nil {
		return err
	}
	return k.device.call(cu.funcSet, k.function, funcMaxDynamicShared, uintptr(k.device.info.Target.LocalBytes-int(static)))
}

func (k *kernel) Close() error { return k.device.call(cu.moduleUnload, k.module) }
