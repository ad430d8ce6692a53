package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
	"github.com/sickle/sickle/internal/runtime/capture"
)

// Interop returns the device's means of running foreign code.
func (d *Device) Interop() (plugin.Interop, error) {
	if d == nil || d.info == nil {
		return nil, errors.New("sickle: the device is not one of Devices")
	}
	if driver, ok := d.driver.(plugin.Interop); ok {
		return driver, d.err()
	}
	return nil, fmt.Errorf("sickle: %s runs only Go kernels: %w", d.id, errors.ErrUnsupported)
}

// Foreign is work that Sickle did not compile: a kernel, or a library's calls.
type Foreign struct {
	Launch         // but for its Body; a library's work counts as one group of one item
	What    string // such as "launch scale"
	Regions []capture.Region
	Users   *Users // may be nil
	// Submit puts the work in the stream. It gets Regions with their addresses.
	Submit func(plugin.InteropStream, []capture.Region) error
}

// Users holds the commands that use something, which must outlive them.
type Users struct{ points points }

// Wait waits until they are done.
func (u *Users) Wait() {
	mu.Lock()
	users := slices.Clone(u.points)
	mu.Unlock()
	users.await()
}

// RunForeign submits foreign work, under the same rules as a launch.
func (q *Queue) RunForeign(f *Foreign) error {
	o, err := q.begin()
	if err != nil {
		return err
	}
	defer o.end()
	if _, err := q.device.Interop(); err != nil {
		return err
	}
	if empty, err := f.check(q.device); empty || err != nil {
		return err
	}
	for i, n := range f.Count {
		if limit := q.device.info.Target.MaxGroups[i]; n > limit {
			return fmt.Errorf("sickle: %d groups pass %s's limit of %d in dimension %c: %w",
				n, q.device.id, limit, "XYZ"[i], errors.ErrUnsupported)
		}
	}
	o.site = siteOf(f.Name)
	if err := o.watch(f.Context); err != nil {
		return err
	}
	if err := o.use(f.Regions...); err != nil {
		return err
	}
	if err := o.prepare(false); err != nil {
		return err
	}
	if err := o.placeOrdinary(); err != nil {
		return err
	}
	return o.runOnDevice(false, func(seq uint64) error {
		o.startTiming(cmp.Or(f.Name, f.What), nil)
		if f.Users != nil {
			mu.Lock()
			f.Users.points.add(point{q, seq})
			mu.Unlock()
		}
		if err := f.Submit(q.stream.(plugin.InteropStream), o.call.Regions); err != nil {
			o.started = f.Users == nil // a library may have done a part
			return q.device.Failed(f.What, err)
		}
		o.started = true
		q.launches.Add(1)
		return nil
	})
}

// Adopt returns device memory that someone else allocated, as if from [Alloc].
// Once [Free] has ended its use, release is called, unless it is nil.
func Adopt[T any](d *Device, addr uint64, n int, release func()) ([]T, error) {
	driver, err := d.Interop()
	if err != nil {
		return nil, err
	}
	t := reflect.TypeFor[T]()
	switch size := int64(t.Size()); {
	case !pointerFree(t):
		return nil, fmt.Errorf("sickle: the element type %v holds pointers", t)
	case addr == 0 || addr%uint64(t.Align()) != 0:
		return nil, fmt.Errorf("sickle: the address %#x is nil, or not aligned for %v", addr, t)
	case n <= 0 || size == 0 || int64(n) > d.info.MemoryBytes/size:
		return nil, fmt.Errorf("sickle: %d elements of %v are no memory, or more than %s has", n, t, d.id)
	}
	bytes := int64(n) * int64(t.Size())
	reserved, err := pages.Reserve(bytes + congruence)
	if err != nil {
		return nil, fmt.Errorf("%w: %v", plugin.ErrOutOfMemory, err)
	}
	forget, err := driver.AdoptMemory(addr, bytes)
	if err != nil {
		return nil, errors.Join(d.Failed("wrap memory", err), pages.Free(reserved, bytes+congruence))
	}
	p := unsafe.Add(reserved, addr%congruence)
	a := &allocation{device: d, kind: plugin.DeviceMemory, chunk: chunk{addr: addr, host: p}, release: func() {
		forget()
		_ = pages.Free(reserved, bytes+congruence) // unmapping the whole of a mapping cannot fail
		if release != nil {
			release()
		}
	}}
	a.register(p, bytes)
	return unsafe.Slice((*T)(p), n), nil
}
