package mgpu

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/abi/image"
	"github.com/sickle/sickle/internal/interop/devcode"
)

// Registry holds the images that the constructors of wrapped objects register. It is safe for concurrent use.
// Registering and listing need no device, and what is wrong with an object shows only when a kernel of it is wanted.
type Registry struct {
	mu      sync.Mutex
	objects []*object
}

type object struct {
	key    unsafe.Pointer
	images []devcode.Image
	err    error
	module *Module // nil until a kernel is wanted
}

// Register takes a container and its size, or a descriptor, with which there is no size to read.
func (r *Registry) Register(p unsafe.Pointer, size uintptr) {
	o := &object{key: p}
	if p != nil && unsafe.String((*byte)(p), len(image.Magic)) == image.Magic {
		o.images, o.err = devcode.Read(bytes.Clone(unsafe.Slice((*byte)(p), size)))
	} else {
		o.images, o.err = devcode.ReadSYCL(p)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.objects = append(r.objects, o)
}

// Unregister forgets an object. It returns its module, if it has one, for the caller to unload.
func (r *Registry) Unregister(p unsafe.Pointer) *Module {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.objects, func(o *object) bool { return o.key == p })
	if i < 0 {
		return nil
	}
	m := r.objects[i].module
	r.objects = slices.Delete(r.objects, i, i+1)
	return m
}

func (o *object) names() (names []string) {
	for _, m := range o.images {
		for _, k := range m.Kernels {
			names = append(names, k.Name)
		}
	}
	return names
}

// Names lists the kernels of all objects, sorted.
func (r *Registry) Names() (names []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, o := range r.objects {
		names = append(names, o.names()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Kernel returns a kernel from the first object that can give it.
func (r *Registry) Kernel(on *Runtime, name string) (*Kernel, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var failures, unread []error
	for _, o := range r.objects {
		unread = append(unread, o.err)
		if !slices.Contains(o.names(), name) {
			continue
		}
		k, err := o.kernel(on, name)
		if err == nil {
			return k, nil
		}
		failures = append(failures, err)
	}
	if failures == nil {
		absent := fmt.Errorf("none of the %d registered objects has a kernel %q", len(r.objects), name)
		failures = append([]error{absent}, unread...)
	}
	return nil, errors.Join(failures...)
}

func (o *object) kernel(on *Runtime, name string) (_ *Kernel, err error) {
	if o.module == nil {
		if o.module, err = on.load(o.images); err != nil {
			return nil, err
		}
	}
	return o.module.Kernel(name)
}
