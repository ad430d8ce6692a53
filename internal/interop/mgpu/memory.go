package mgpu

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// Alloc returns the address of new memory. As in MLIR's own wrapper, the host can use it too
// whatever shared says, unless the device has no such memory.
func (r *Runtime) Alloc(bytes uint64, shared bool) (uint64, error) {
	kind := plugin.DeviceMemory
	if shared || r.device.Info().SharedAlloc {
		kind = plugin.SharedMemory
	}
	m, err := r.device.Alloc(kind, int64(min(max(bytes, 1), math.MaxInt64))) // drivers refuse 0
	if err != nil {
		return 0, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allocations[m.Addr] = m
	return m.Addr, nil
}

// Free releases memory once all submitted work is done. It ignores 0.
func (r *Runtime) Free(addr uint64) error {
	if addr == 0 {
		return nil
	}
	r.mu.Lock()
	m, ok := r.allocations[addr]
	delete(r.allocations, addr)
	r.mu.Unlock()
	if !ok {
		return fmt.Errorf("%#x is not a live allocation", addr)
	}
	if err := r.synchronize(); err != nil {
		return err
	}
	return r.device.Free(m)
}

// onDevice reports whether a range is in an allocation, and not the host's own memory.
func (r *Runtime) onDevice(addr, bytes uint64) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for start, m := range r.allocations {
		if offset := addr - start; offset < uint64(m.Bytes) {
			if bytes > uint64(m.Bytes)-offset {
				return true, fmt.Errorf("%d bytes at offset %d overrun an allocation of %d", bytes, offset, m.Bytes)
			}
			return true, nil
		}
	}
	return false, nil
}

const stagingBytes = 4 << 20

// Copy copies between any two kinds of memory after the stream's work, and waits.
func (s *Stream) Copy(dst, src, bytes uint64) error {
	toDevice, err := s.runtime.onDevice(dst, bytes)
	if err != nil {
		return err
	}
	fromDevice, err := s.runtime.onDevice(src, bytes)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case bytes == 0 || dst == src:
		return s.wait()
	case toDevice && fromDevice:
		return s.finish(s.driver.Copy(dst, src, int64(bytes)))
	case toDevice || fromDevice:
		return s.copyStaged(dst, src, bytes, toDevice)
	}
	if err := s.wait(); err != nil {
		return err
	}
	copy(hostBytes(dst, bytes), hostBytes(src, bytes))
	return nil
}

// finish waits for a command, unless submitting it failed.
func (s *Stream) finish(err error) error {
	if err != nil {
		return err
	}
	return s.wait()
}

func (s *Stream) copyStaged(dst, src, bytes uint64, toDevice bool) (err error) {
	if s.staging.Host == nil {
		s.staging, err = s.runtime.device.Alloc(plugin.HostMemory, stagingBytes)
	}
	for done := uint64(0); done < bytes && err == nil; done += stagingBytes {
		n := min(bytes-done, stagingBytes)
		staged := unsafe.Slice((*byte)(s.staging.Host), n)
		if toDevice {
			copy(staged, hostBytes(src+done, n))
			err = s.finish(s.driver.ToDevice(dst+done, s.staging.Host, int64(n)))
		} else if err = s.finish(s.driver.ToHost(s.staging.Host, src+done, int64(n))); err == nil {
			copy(hostBytes(dst+done, n), staged)
		}
	}
	return err
}

func hostBytes(addr, bytes uint64) []byte {
	return unsafe.Slice((*byte)(dynlib.Pointer(uintptr(addr))), bytes)
}
