package cpu

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

// selfTestKernel has vector arithmetic, a constant, a comparison, a masked end and an ordered atomic.
const selfTestKernel = `func "selftest" (vcells:ptr, vcount:ptr) () kernel 64 1 1 {
b0:
	vi:i32 = localid
	vp:ptr = index vcells vi imm=4
	vx:f32 = load vp cell=f32 space=global
	vy:f32 = fma vx vx f32(3)
	vsmall:bool = flt vx f32(7)
	vz:f32 = select vsmall vx vy
	store vp vz cell=f32 space=global
	vold:i32 = atomicadd vcount i32(1) cell=i32 space=global ordered
	return
}`

// selfTest compiles a kernel, and checks each of its forms against Go. That finds a system which denies
// executable memory, and one on which new code does not run as it should, before a user's data is at stake.
func (d *device) selfTest() (err error) {
	funcs, err := ir.Parse(selfTestKernel)
	if err != nil {
		return err
	}
	signature := plugin.Signature{GroupSize: funcs[0].Kernel.GroupSize}
	module, err := d.info.Target.Emit(funcs[0])
	if err != nil {
		return err
	}
	loaded, err := d.Load(module, signature)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, loaded.Close()) }()
	k := loaded.(*kernel)
	for entry := range k.Count {
		if err := tryEntry(k, entry); err != nil {
			return fmt.Errorf("with %d lanes, %w", k.Entries[entry].Lanes, err)
		}
	}
	return nil
}

func tryEntry(k *kernel, entry uint8) error {
	const items = 37
	data := new(struct {
		cells [items + 1]float32
		count int32
	})
	var pinner runtime.Pinner
	pinner.Pin(data)
	defer pinner.Unpin()
	want := *data
	for i := range data.cells {
		data.cells[i], want.cells[i] = float32(i), float32(i)
		if 7 <= i && i < items {
			want.cells[i] = float32(i*i + 3)
		}
	}
	want.count = items

	args := []uint64{uint64(uintptr(unsafe.Pointer(&data.cells))), uint64(uintptr(unsafe.Pointer(&data.count)))}
	w := &work{kernel: k, Launch: &plugin.Launch{Groups: [3]int{1, 1, 1}, Items: [3]int{items, 1, 1}, Args: args}}
	w.cut(entry)
	var t thread
	if err := t.prepare(w); err != nil {
		return err
	}
	if _, err := t.runEntry(w, &k.Entries[entry], 0, w.units); err != nil {
		return err
	}
	if *data != want {
		return fmt.Errorf("a kernel gave %v, and Go gives %v", *data, want)
	}
	return nil
}
