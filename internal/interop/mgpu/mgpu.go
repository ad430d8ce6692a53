// Package mgpu is the runtime behind the calls that MLIR's GPU dialect is lowered
// to, on a plugin that takes SPIR-V. Command sickle-mgpu gives it a C interface.
package mgpu

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/levelzero"
	"github.com/sickle/sickle/internal/plugin/opencl"
	"github.com/sickle/sickle/internal/runtime"
)

// Runtime is one device. It is safe for concurrent use.
type Runtime struct {
	selected *runtime.Device
	device   plugin.Device
	null     *Stream // what a null stream stands for

	mu          sync.Mutex
	streams     map[*Stream]bool
	allocations map[uint64]plugin.Memory
}

// Open takes the device that SICKLE_DEVICE selects, or else the first there is.
func Open() (*Runtime, error) {
	plugin.Backends = []plugin.Backend{levelzero.Backend, opencl.Backend}
	d, err := runtime.Select(cmp.Or(strings.TrimSpace(os.Getenv("SICKLE_DEVICE")), "level_zero,opencl"))
	if err != nil {
		return nil, err
	}
	interop, err := d.Interop()
	if err != nil {
		return nil, err
	}
	r := &Runtime{selected: d, device: interop.(plugin.Device), streams: map[*Stream]bool{},
		allocations: map[uint64]plugin.Memory{}}
	r.null, err = r.NewStream()
	return r, err
}

// Stream runs work in order.
type Stream struct {
	runtime *Runtime

	mu      sync.Mutex
	driver  plugin.Stream // nil once destroyed
	staging plugin.Memory // made by the first copy that needs it
}

// NewStream returns an idle stream.
func (r *Runtime) NewStream() (*Stream, error) {
	driver, err := r.device.NewStream()
	if err != nil {
		return nil, err
	}
	s := &Stream{runtime: r, driver: driver}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.streams[s] = true
	return s, nil
}

// Null returns the stream for calls that name none.
func (r *Runtime) Null() *Stream { return r.null }

// Synchronize waits for the stream's work.
func (s *Stream) Synchronize() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wait()
}

func (s *Stream) wait() error {
	if s.driver == nil {
		return nil
	}
	e, err := s.driver.Record(false)
	if err != nil {
		return err
	}
	defer e.Release()
	return e.Wait()
}

// Destroy waits for the stream's work, and releases it.
func (s *Stream) Destroy() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.wait(); err != nil {
		return err
	}
	err := s.driver.Close()
	if s.staging.Host != nil {
		err = errors.Join(err, s.runtime.device.Free(s.staging))
	}
	s.driver = nil
	s.runtime.mu.Lock()
	defer s.runtime.mu.Unlock()
	delete(s.runtime.streams, s)
	return err
}

// synchronize waits for every stream.
func (r *Runtime) synchronize() (err error) {
	r.mu.Lock()
	streams := slices.Collect(maps.Keys(r.streams))
	r.mu.Unlock()
	for _, s := range streams {
		err = errors.Join(err, s.Synchronize())
	}
	return err
}
